// StreamedGroup: one key's values where memory is limited. The earlier ones may be on disk.
//
// An input range of const values in input order, which can be read any number of times. It
// shares the ownership of its file, so it may outlive the result that it came from.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <utility>

#include "compact_buffer.hpp"
#include "detail/base/errors.hpp"
#include "detail/disk/stream_iterator.hpp"
#include "detail/meta/traits.hpp"
#include "serializer.hpp"

namespace mapside {
namespace detail {

struct GroupAccess;

// Immutable, so that copies of a group can share it.
struct SpilledValues {
  std::shared_ptr<SpillFiles> files;
  Chain chain = 0;
  std::size_t count = 0;
};

}  // namespace detail

template <class V>
class StreamedGroup {
 public:
  using value_type = V;
  using size_type = std::size_t;
  using iterator = detail::StreamIterator<const V>;
  using const_iterator = iterator;

  [[nodiscard]] std::size_t size() const noexcept { return spilled_count() + resident_.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  [[nodiscard]] iterator begin() const {
    if (!spilled_) return {resident_.data(), resident_.size()};
    const auto walk = std::make_shared<Walk>(*this);
    return iterator(std::shared_ptr<detail::PieceCursor<V>>(walk, &walk->cursor));
  }
  [[nodiscard]] iterator end() const noexcept { return {}; }

  void push_back(const V& value) { resident_.push_back(value); }
  void push_back(V&& value) { resident_.push_back(std::move(value)); }

  // Brings the later group's values into memory.
  void append(StreamedGroup later) {
    // Its values are its own, or fresh from the disk, and it ends here.
    for (const V& value : later) resident_.push_back(std::move(const_cast<V&>(value)));
  }

 private:
  friend Serializer<StreamedGroup>;
  friend detail::GroupAccess;

  struct Walk {
    explicit Walk(const StreamedGroup& group)
        : pieces{detail::Piece{nullptr, group.spilled_count(), 0, 0, group.spilled_->chain},
                 detail::Piece{const_cast<V*>(group.resident_.data()), group.resident_.size(), 0,
                               group.spilled_count(), 0}},
          cursor(group.spilled_->files.get(), pieces.data(), 0, group.size()) {}

    std::array<detail::Piece, 2> pieces;
    detail::PieceCursor<V> cursor;
  };

  [[nodiscard]] std::size_t spilled_count() const noexcept {
    return spilled_ ? spilled_->count : 0;
  }

  // Any earlier values must be in the same files.
  void spill(const std::shared_ptr<detail::SpillFiles>& files, std::size_t block_bytes) {
    detail::ChainWriter writer(*files, block_bytes);
    writer.resume(spilled_ ? spilled_->chain : 0);
    writer.add_run(resident_.data(), resident_.size());
    spilled_ = std::make_shared<const detail::SpilledValues>(
        detail::SpilledValues{files, writer.finish(), size()});
    resident_ = {};
  }

  std::shared_ptr<const detail::SpilledValues> spilled_;
  CompactBuffer<V> resident_;
};

// In a spill file, the values that are already on disk are referred to rather than copied.
template <class V>
struct Serializer<StreamedGroup<V>> {
  using mapside_saved_as = CompactBuffer<V>;

  static void write(Writer& out, const StreamedGroup<V>& group) {
    using detail::Codec;
    auto* const files = static_cast<detail::SpillFiles*>(Codec::context(out));
    const bool refers = group.spilled_ && files != nullptr && files != group.spilled_->files.get();
    if (!Codec::is_saving(out))
      Codec::encode_size(out, refers ? 1 + files->retain(group.spilled_) : 0);
    if (refers || !group.spilled_) {
      out.write(group.resident_);
    } else {
      Codec::encode_size(out, group.size());
      Codec::encode_elements(out, group);
    }
  }

  static StreamedGroup<V> read(Reader& in) {
    if (detail::Codec::is_loading(in)) return load(in);
    StreamedGroup<V> group;
    if (const std::size_t reference = detail::Codec::decode_size(in); reference != 0) {
      const auto* const files = static_cast<const detail::SpillFiles*>(detail::Codec::context(in));
      if (files != nullptr) {
        group.spilled_ =
            std::static_pointer_cast<const detail::SpilledValues>(files->retained(reference - 1));
      }
      if (!group.spilled_) {
        detail::fail<std::runtime_error>(
            "mapside: a block refers to a group that was never spilled");
      }
    }
    group.resident_ = in.read<CompactBuffer<V>>();
    return group;
  }

  static std::size_t heap_bytes(const StreamedGroup<V>& group) {
    return detail::Scale::weigh(group.resident_);
  }

 private:
  // A saved group may be larger than memory, so its values go on to a temporary file.
  static StreamedGroup<V> load(Reader& in) {
    constexpr std::size_t most_resident = detail::mebibyte;
    StreamedGroup<V> group;
    std::size_t resident = 0;
    detail::Codec::decode_elements<V>(in, detail::Codec::decode_size(in), [&](V&& value) {
      resident += sizeof(V) + detail::Scale::weigh(value);
      group.push_back(std::move(value));
      if (resident < most_resident) return;
      std::shared_ptr<detail::CodecContext>& files = detail::Codec::source(in)->overflow;
      if (!files) files = std::make_shared<detail::SpillFiles>("", 1);
      group.spill(std::static_pointer_cast<detail::SpillFiles>(files), 64 * detail::kibibyte);
      resident = 0;
    });
    return group;
  }
};

namespace detail {

struct GroupAccess {
  // Moves to disk the values of any group in `combiner` that holds at least `threshold` bytes.
  template <class C>
  static void offload([[maybe_unused]] C& combiner, [[maybe_unused]] std::size_t threshold,
                      [[maybe_unused]] const std::shared_ptr<SpillFiles>& files,
                      [[maybe_unused]] std::size_t block_bytes) {
    if constexpr (is_instance<C, std::pair>) {
      offload(combiner.first, threshold, files, block_bytes);
      offload(combiner.second, threshold, files, block_bytes);
    } else if constexpr (is_instance<C, StreamedGroup>) {
      // A chain cannot continue in another job's files.
      if (Scale::weigh(combiner) < threshold ||
          (combiner.spilled_ && combiner.spilled_->files != files))
        return;
      combiner.spill(files, block_bytes);
    }
  }
};

}  // namespace detail
}  // namespace mapside
