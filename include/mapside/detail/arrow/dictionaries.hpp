// The entries of a column's dictionary, and whether two batches have the same.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "../base/sizes.hpp"
#include "column.hpp"

namespace mapside::detail::arrow {

// Two live arrays of one flat type have the same cells if they are the same part of the same
// buffers.
inline bool same_memory(const ArrowArray& a, const ArrowArray& b) noexcept {
  if (a.length != b.length || a.offset != b.offset || a.n_buffers != b.n_buffers ||
      validity_of(a) != validity_of(b))
    return false;
  // The last buffer of views lists the sizes of the others, and each export makes its own.
  const std::int64_t compared = a.n_buffers > 3 ? a.n_buffers - 1 : a.n_buffers;
  for (std::int64_t buffer = 1; buffer < compared; ++buffer) {
    if (a.buffers[buffer] != b.buffers[buffer]) return false;
  }
  return true;
}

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
    column.read_dictionary<Entry>(batch, indices, count, cell::Target::of(entries));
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

// What readers work out about a dictionary, once for all the batches that have it.
struct DictionaryNote {
  static inline std::atomic<std::size_t> latest_identity{0};

  const std::size_t identity = ++latest_identity;
  std::mutex mutex;
  std::shared_ptr<void> coding;
};

// Some rows of a batch. The batch is released with the last of its pieces, on whichever thread.
struct Piece {
  std::shared_ptr<const Held<ArrowArray>> batch;
  std::size_t first = 0;
  std::size_t count = 0;
  std::shared_ptr<DictionaryNote> note = {};  // If the first column is worth reading by its codes.
};

// `earlier` is of the batch before, if there is one.
inline void add_note(Piece& piece, const Column& column, const Piece& earlier) {
  // A larger dictionary's entries would hardly repeat within a slice.
  constexpr std::size_t most_coded = 1 << 18;
  if (!column.has_text_dictionary() || dictionary_size(column, **piece.batch) > most_coded) return;
  piece.note = earlier.note && same_dictionary(column, **piece.batch, **earlier.batch)
                   ? earlier.note
                   : std::make_shared<DictionaryNote>();
}

}  // namespace mapside::detail::arrow
