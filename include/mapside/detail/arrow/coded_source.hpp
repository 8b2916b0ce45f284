// The Source of a two-column stream whose keys are text. If that column has a dictionary, a sink
// that can combine by code gets codes, so that strings are hashed once each and not once a row.
//
// A dictionary may repeat a key or hold nulls, and a key's records must stay in order, so equal
// keys get one code: the first of their indices. That is worked out once for each dictionary.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../key_traits.hpp"
#include "../base/sizes.hpp"
#include "../engine/dense_table.hpp"
#include "../input/access.hpp"
#include "../input/zip_iterator.hpp"
#include "../table/row_index.hpp"
#include "batches.hpp"
#include "column.hpp"
#include "rows.hpp"

namespace mapside::detail::arrow {

using Entry = std::optional<std::string_view>;

inline std::size_t dictionary_size(const Column& column, const ArrowArray& batch) noexcept {
  return static_cast<std::size_t>(column.in(batch).dictionary->length);
}

// Calls visit(index, entry) for the entries of a batch's dictionary.
template <class Visit>
void for_each_entry(const Column& column, const ArrowArray& batch, const Visit& visit) {
  constexpr std::size_t step = 128;
  std::size_t indices[step];
  Entry entries[step];
  for (std::size_t first = 0, size = dictionary_size(column, batch); first < size; first += step) {
    const std::size_t count = smaller(step, size - first);
    for (std::size_t i = 0; i < count; ++i) indices[i] = first + i;
    column.read_dictionary(batch, indices, count, entries);
    for (std::size_t i = 0; i < count; ++i) visit(first + i, entries[i]);
  }
}

// Some producers export the same dictionary afresh with every batch.
inline bool same_dictionary(const Column& column, const ArrowArray& a, const ArrowArray& b) {
  if (same_memory(*column.in(a).dictionary, *column.in(b).dictionary)) return true;
  const std::size_t size = dictionary_size(column, a);
  if (size != dictionary_size(column, b)) return false;
  std::vector<Entry> entries(size);
  for_each_entry(column, a, [&](std::size_t index, Entry entry) { entries[index] = entry; });
  bool same = true;
  for_each_entry(column, b,
                 [&](std::size_t index, Entry entry) { same &= entries[index] == entry; });
  return same;
}

// The keys and codes of one dictionary, shared by the batches that have it. T is the column's type,
// and keys are compared as Ks. A null index counts as one more entry, after the last.
template <class T, class K>
class Coding {
 public:
  static constexpr std::uint32_t refused = ~std::uint32_t{0};  // A null, where T has none.

  // The first worker to come does the work, from its own batch.
  void prepare(const Column& column, const ArrowArray& batch) {
    const std::lock_guard lock(mutex_);
    if (prepared_) return;
    const std::size_t size = dictionary_size(column, batch);
    keys.assign(size + 1, {});
    codes.assign(size + 1, refused);
    RowIndex<K> seen(size + 1, nullptr);
    const auto key_of = [&](std::uint32_t index) -> decltype(auto) {
      return detail::lookup_form<K>(keys[index]);
    };
    const auto add = [&](std::size_t index, Entry entry) {
      if (entry) keys[index] = std::string(*entry);
      if (entry || Optional<T>) codes[index] = seen.add(static_cast<std::uint32_t>(index), key_of);
      codes_are_indices &= codes[index] == index || (index == size && !Optional<T>);
    };
    arrow::for_each_entry(column, batch, add);
    add(size, std::nullopt);
    prepared_ = true;
  }

  using Key = std::conditional_t<Optional<T>, std::optional<std::string>, std::string>;

  const std::size_t identity = ++latest_identity;
  std::vector<Key> keys;
  std::vector<std::uint32_t> codes;
  bool codes_are_indices = true;

 private:
  static inline std::atomic<std::size_t> latest_identity{0};

  std::mutex mutex_;
  bool prepared_ = false;
};

template <class T, class V, class K>
class CodedSource {
 public:
  static constexpr bool serial = false;
  static constexpr bool counts_records = true;
  static constexpr bool coded = true;
  using Slice = arrow::Slice;

  explicit CodedSource(std::unique_ptr<Batches> batches) noexcept : batches_(std::move(batches)) {}

  static std::size_t size() noexcept { return unbounded; }

  Slice take(std::size_t items) {
    return batches_->take(items, [this](const ArrowArray& batch, const ArrowArray* earlier) {
      return batches_->column(0).has_dictionary() ? coding_for(batch, earlier) : nullptr;
    });
  }

  template <class Sink>
  void read(Slice& slice, Sink& sink) const {
    RunDecoder<T, V> decode;
    std::unique_ptr<V[]> values;
    for (Piece& piece : slice.pieces) {
      read_coded(piece, values, sink);
      while (piece.count != 0) {
        const auto run = decode(*batches_, piece);
        sink.add_run(run.first, run.count, PairAccess<K, true>{});
      }
      piece = {};
    }
  }

 private:
  using Codes = Coding<T, K>;
  using CodedRows = ColumnsIterator<std::uint32_t, std::uint32_t, V>;

  // The key comes from the row's own index, since of equal keys the first seen is kept.
  struct Access {
    static constexpr bool rereadable = true;

    MAPSIDE_ALWAYS_INLINE static std::uint32_t code(const auto& row) noexcept {
      return std::get<0>(row);
    }
    MAPSIDE_ALWAYS_INLINE decltype(auto) key(const auto& row) const {
      return detail::lookup_form<K>(keys[std::get<1>(row)]);
    }
    MAPSIDE_ALWAYS_INLINE static const V& value(const auto& row) noexcept {
      return std::get<2>(row);
    }

    const typename Codes::Key* keys;
  };

  // A larger dictionary's entries would hardly repeat within a slice.
  static constexpr std::size_t most_coded = 1 << 18;

  std::shared_ptr<Codes> coding_for(const ArrowArray& batch, const ArrowArray* earlier) {
    const Column& column = batches_->column(0);
    if (dictionary_size(column, batch) > most_coded) return nullptr;
    if (earlier == nullptr || !same_dictionary(column, batch, *earlier))
      coding_ = std::make_shared<Codes>();
    return coding_;
  }

  // Empties the piece, if it has codes and the sink takes them.
  template <class Sink>
  void read_coded([[maybe_unused]] Piece& piece, [[maybe_unused]] std::unique_ptr<V[]>& values,
                  [[maybe_unused]] Sink& sink) const {
    if constexpr (requires(CodedRows rows, std::size_t count, Access access) {
                    sink.add_coded_run(rows, count, access, Dictionary{});
                  }) {
      if (!piece.note) return;
      const ArrowArray& batch = **piece.batch;
      const Column& column = batches_->column(0);
      Codes& coding = *static_cast<Codes*>(piece.note.get());
      coding.prepare(column, batch);
      std::uint32_t indices[run_length];
      std::uint32_t codes[run_length];
      while (piece.count != 0) {
        const auto [first, count] = piece.take_run();
        const auto* const plain =
            coding.codes_are_indices ? column.plain_indices(batch, first, count) : nullptr;
        if (plain == nullptr) encode(coding, batch, first, count, indices, codes);
        sink.add_coded_run(CodedRows(0, plain ? plain : codes, plain ? plain : indices,
                                     batches_->column(1).read(batch, first, count, values)),
                           count, Access{coding.keys.data()},
                           Dictionary{.identity = coding.identity, .size = coding.codes.size()});
      }
    }
  }

  void encode(const Codes& coding, const ArrowArray& batch, std::size_t first, std::size_t count,
              std::uint32_t* indices, std::uint32_t* codes) const {
    std::size_t read[run_length];
    batches_->column(0).read_indices(batch, first, count, read);
    const std::size_t null_index = coding.codes.size() - 1;
    for (std::size_t i = 0; i < count; ++i) {
      indices[i] = static_cast<std::uint32_t>(detail::smaller(read[i], null_index));
      codes[i] = coding.codes[indices[i]];
      if (codes[i] == Codes::refused) batches_->column(0).refuse_null();
    }
  }

  std::unique_ptr<Batches> batches_;
  std::shared_ptr<Codes> coding_;  // Of the latest batch.
};

}  // namespace mapside::detail::arrow
