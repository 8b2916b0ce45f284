// StreamIterator: an input iterator over runs of items, some in memory and some on disk.
// Copies share one position, as with std::istream_iterator.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "../base/sizes.hpp"
#include "../rows/rows.hpp"
#include "chains.hpp"

namespace mapside::detail {

// Replaces `copies` with about a block of the items, and returns how many that is.
template <class Item>
std::size_t copy_through_codec(const Item* items, std::size_t count, const SpillFiles* files,
                               Array<Item>& copies) {
  struct Copier : BlockEncoder<Copier> {
    Copier(const SpillFiles* source, Array<Item>& into)
        : BlockEncoder<Copier>(64 * kibibyte, const_cast<SpillFiles*>(source)),
          context(source),
          target(into) {}

    void write_block(BlockHeader header, char* block) {
      detail::decode_block({block + sizeof header, static_cast<std::size_t>(header.bytes)},
                           header.count(), context, target);
    }

    const SpillFiles* context;
    Array<Item>& target;
  };
  copies.clear();
  Copier copier(files, copies);
  for (std::size_t i = 0; i < count && copies.size() == 0; ++i) copier.add(items[i]);
  copier.flush();
  return copies.size();
}

// Walks the items at positions [first, last) of consecutive pieces.
template <class Item>
class PieceCursor {
 public:
  struct Run {
    Item* first = nullptr;
    std::size_t count = 0;
  };

  // `piece` holds position `first`.
  PieceCursor(const SpillFiles* files, const Piece* piece, std::size_t first,
              std::size_t last) noexcept
      : files_(files), piece_(piece), position_(first), last_(last) {}

  // For one that has not yet been read from.
  [[nodiscard]] PieceCursor twin() const noexcept { return {files_, piece_, position_, last_}; }

  // Items that are in memory then come as fresh as those from the disk.
  void hand_out_copies() noexcept {
    copy_ = [](const Item* items, std::size_t count, const SpillFiles* files, Array<Item>& copies) {
      return detail::copy_through_codec(items, count, files, copies);
    };
  }

  // The lane of the run last returned.
  [[nodiscard]] std::size_t lane() const noexcept { return piece_->lane; }

  // Empty at the end. The run before this one stays valid, which `*it++` needs.
  Run next() {
    if (position_ == last_) return {};
    if (position_ == piece_->start + piece_->count) {
      ++piece_;
      chain_.reset();
    }
    std::size_t skipped = position_ - piece_->start;
    Run run{static_cast<Item*>(piece_->data), piece_->count};
    if (run.first == nullptr) {
      skipped = chain_ ? 0 : chain_.emplace(*files_, piece_->chain).skip(skipped);
      std::swap(current_, previous_);
      chain_->next();
      chain_->decode(current_);
      run = {current_.begin(), current_.size()};
    }
    run = {run.first + skipped, detail::smaller(run.count - skipped, last_ - position_)};
    if (copy_ != nullptr && piece_->data != nullptr) {
      std::swap(current_, previous_);
      run.count = copy_(run.first, run.count, files_, current_);
      run.first = current_.begin();
    }
    position_ += run.count;
    return run;
  }

 private:
  const SpillFiles* files_;
  const Piece* piece_;
  std::size_t position_;
  std::size_t last_;
  std::optional<ChainReader> chain_;
  std::size_t (*copy_)(const Item*, std::size_t, const SpillFiles*, Array<Item>&) = nullptr;
  Array<Item> current_;
  Array<Item> previous_;
};

template <class Item>
class StreamIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = std::remove_const_t<Item>;
  using difference_type = std::ptrdiff_t;
  using reference = Item&;
  using pointer = Item*;
  using Cursor = PieceCursor<value_type>;

  StreamIterator() = default;

  // Over items in memory alone.
  StreamIterator(Item* first, std::size_t count) noexcept
      : at_(count == 0 ? nullptr : first), end_(first + count) {}

  explicit StreamIterator(std::shared_ptr<Cursor> cursor) : cursor_(std::move(cursor)) { refill(); }

  Item& operator*() const noexcept { return *at_; }
  Item* operator->() const noexcept { return at_; }

  StreamIterator& operator++() {
    if (++at_ == end_) [[unlikely]]
      refill();
    return *this;
  }

  StreamIterator operator++(int) {
    StreamIterator before = *this;
    ++*this;
    return before;
  }

  friend bool operator==(const StreamIterator& a, const StreamIterator& b) noexcept {
    return a.at_ == b.at_;
  }

 private:
  // If reading fails, the position is left one past the last good item, so the iterator does
  // not look finished.
  void refill() {
    const auto run = cursor_ ? cursor_->next() : typename Cursor::Run{};
    at_ = run.first;
    end_ = run.first + run.count;
  }

  Item* at_ = nullptr;
  Item* end_ = nullptr;
  std::shared_ptr<Cursor> cursor_;
};

// The items that a cursor has yet to give. Each begin() starts from there.
template <class Item>
class StreamView : public std::ranges::view_interface<StreamView<Item>> {
  using Cursor = PieceCursor<Item>;

 public:
  StreamView(Cursor start, std::size_t size)
      : start_(std::make_shared<Cursor>(std::move(start))), size_(size) {}

  [[nodiscard]] auto begin() const {
    return StreamIterator<const Item>(std::make_shared<Cursor>(start_->twin()));
  }
  [[nodiscard]] StreamIterator<const Item> end() const noexcept { return {}; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }

 private:
  std::shared_ptr<const Cursor> start_;
  std::size_t size_;
};

}  // namespace mapside::detail

template <class Item>
inline constexpr bool std::ranges::enable_borrowed_range<mapside::detail::StreamView<Item>> = true;
