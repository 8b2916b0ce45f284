// Column: one named column of a stream, and how runs of its rows become C++ values.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../meta/shapes.hpp"
#include "../os/prefetch.hpp"
#include "abi.hpp"
#include "cells.hpp"
#include "types.hpp"

namespace mapside::detail::arrow {

// Rows are decoded this many at a time, so that the values are used while they are in cache.
inline constexpr std::size_t run_length = 1024;

// The index of a null in a dictionary column.
inline constexpr std::size_t no_index = ~std::size_t{0};

inline std::string_view field_name(const ArrowSchema& field) noexcept {
  return field.name == nullptr ? "" : field.name;
}

class Column {
 public:
  template <class T>
  static Column of(const ArrowSchema& schema, std::string_view name) {
    Column column(schema, name);
    const ArrowSchema& field = *schema.children[column.child_];
    const ArrowSchema& values = field.dictionary ? *field.dictionary : field;
    if (values.dictionary != nullptr)
      arrow::refuse_column(name, "is a dictionary of dictionaries: decode one of them first");
    const std::string_view format = values.format;
    const std::optional<Storage> storage = arrow::storage_for<cell::ValueOf<T>>(format);
    if (!storage) {
      arrow::refuse_column(name, (field.dictionary ? "is a dictionary of " : "is ") +
                                     name_of(format) +
                                     ", which does not convert exactly to the type asked for, " +
                                     arrow::name_of(arrow::format_of<cell::ValueOf<T>>()));
    }
    column.storage_ = *storage;
    return column;
  }

  [[nodiscard]] bool has_dictionary() const noexcept { return index_kind_ != '\0'; }
  [[nodiscard]] const ArrowArray& in(const ArrowArray& batch) const noexcept {
    return *batch.children[child_];
  }

  // What the interface lets a consumer check. It does not give the sizes of buffers.
  void check(const ArrowArray& batch) const {
    const ArrowArray& array = in(batch);
    if (array.length < batch.offset + batch.length)
      refuse_column(name_, "is shorter than its batch");
    if (has_dictionary()) {
      if (array.dictionary == nullptr) refuse_column(name_, "has a batch without its dictionary");
      check_buffers(array, Storage{Storage::int32});
    }
    const ArrowArray& values = has_dictionary() ? *array.dictionary : array;
    if (values.dictionary != nullptr || values.n_children != 0)
      refuse_column(name_, "has a batch with a dictionary or children that its type does not have");
    check_buffers(values, storage_);
  }

  // Up to run_length rows of `batch` from row `first`: in place if possible, otherwise in `space`.
  template <class T>
  const T* read(const ArrowArray& batch, std::size_t first, std::size_t count,
                std::unique_ptr<T[]>& space) const {
    const ArrowArray& array = in(batch);
    const std::size_t start = offset_of(array) + offset_of(batch) + first;
    const bool nulls = !has_dictionary() && has_null(validity_of(array), start, count);
    if constexpr (cell::Number<T>) {
      if (!nulls && !has_dictionary() && storage_.kind == arrow::format_of<T>()[0] &&
          reinterpret_cast<std::uintptr_t>(array.buffers[1]) % alignof(T) == 0)
        return static_cast<const T*>(array.buffers[1]) + start;
    }
    if (!space) space = std::make_unique<T[]>(run_length);
    if (has_dictionary()) {
      std::size_t indices[run_length];
      read_indices(batch, first, count, indices);
      read_dictionary(batch, indices, count, space.get());
      prefetch_text(space.get(), count);
    } else if (nulls || storage_.kind == Storage::nothing) {
      const void* const validity = validity_of(array);
      fill(array, space.get(), count, [&](std::size_t i) {
        return arrow::bit_at(validity, start + i) ? start + i : no_index;
      });
    } else {
      arrow::with_cells<cell::ValueOf<T>>(storage_, array, name_,
                                          [=, out = space.get()](auto cell) {
                                            for (std::size_t i = 0; i < count; ++i)
                                              store(out[i], cell(start + i));
                                          });
    }
    return space.get();
  }

  // Each is below the dictionary's length, or no_index.
  void read_indices(const ArrowArray& batch, std::size_t first, std::size_t count,
                    std::size_t* indices) const {
    const ArrowArray& array = in(batch);
    const std::size_t start = offset_of(array) + offset_of(batch) + first;
    const void* const validity = validity_of(array);
    const auto size = static_cast<std::uint64_t>(array.dictionary->length);
    arrow::with_integer_type(index_kind_, [&, values = array.buffers[1]]<class Index>(Index) {
      for (std::size_t i = 0; i < count; ++i) {
        if (validity != nullptr && !arrow::bit_at(validity, start + i)) {
          indices[i] = no_index;
          continue;
        }
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): a negative index becomes one out of range.
        const auto index = static_cast<std::uint64_t>(arrow::load<Index>(values, start + i));
        if (index >= size) refuse_column(name_, "has an index outside its dictionary");
        indices[i] = static_cast<std::size_t>(index);
      }
    });
  }

  // The indices where they lie, if they are 32-bit, aligned, in range and never null. Otherwise
  // null.
  [[nodiscard]] const std::uint32_t* plain_indices(const ArrowArray& batch, std::size_t first,
                                                   std::size_t count) const noexcept {
    const ArrowArray& array = in(batch);
    const std::size_t start = offset_of(array) + offset_of(batch) + first;
    if ((index_kind_ != Storage::int32 && index_kind_ != Storage::uint32) ||
        reinterpret_cast<std::uintptr_t>(array.buffers[1]) % 4 != 0 ||
        array.dictionary->length > 0x7fff'ffff || has_null(validity_of(array), start, count))
      return nullptr;
    const auto* const indices = static_cast<const std::uint32_t*>(array.buffers[1]) + start;
    const auto size = static_cast<std::uint32_t>(array.dictionary->length);
    std::uint32_t outside = 0;
    for (std::size_t i = 0; i < count; ++i) outside |= indices[i] >= size ? 1U : 0U;
    return outside == 0 ? indices : nullptr;
  }

  template <class T>
  void read_dictionary(const ArrowArray& batch, const std::size_t* indices, std::size_t count,
                       T* out) const {
    const ArrowArray& dictionary = *in(batch).dictionary;
    const void* const validity = validity_of(dictionary);
    fill(dictionary, out, count, [=, offset = offset_of(dictionary)](std::size_t i) {
      const bool null = indices[i] == no_index ||
                        (validity != nullptr && !arrow::bit_at(validity, offset + indices[i]));
      return null ? no_index : offset + indices[i];
    });
  }

  [[noreturn]] void refuse_null() const {
    refuse_column(name_, "has a null: read it as a std::optional");
  }

 private:
  Column(const ArrowSchema& schema, std::string_view name) : name_(name) {
    std::size_t matches = 0;
    for (std::size_t child = 0; std::cmp_less(child, schema.n_children); ++child) {
      if (field_name(*schema.children[child]) != name) continue;
      child_ = child;
      ++matches;
    }
    if (matches > 1)
      refuse_column(name, "is ambiguous: " + std::to_string(matches) + " columns have that name");
    if (matches == 0) {
      std::string problem = "is missing: the stream has ";
      for (std::int64_t child = 0; child < schema.n_children; ++child)
        problem.append(child == 0 ? "\"" : ", \"").append(field_name(*schema.children[child])) +=
            '"';
      refuse_column(name, schema.n_children == 0 ? problem + "no columns" : problem);
    }
    if (const ArrowSchema& field = *schema.children[child_]; field.dictionary != nullptr) {
      index_kind_ = field.format[0];
      if (!arrow::with_integer_type(index_kind_, [](auto) {}) || field.format[1] != '\0')
        refuse_column(name, "is a dictionary whose indices are " + name_of(field.format));
    }
  }

  void check_buffers(const ArrowArray& array, Storage storage) const {
    if (array.length < 0 || array.offset < 0)
      refuse_column(name_, "has a negative length or offset");
    if (storage.kind == Storage::nothing) return;
    const bool empty =
        array.length == 0 || (storage.kind == Storage::fixed_bytes && storage.width == 0);
    if (!storage.has_buffers(array.n_buffers) || (!empty && array.buffers[1] == nullptr) ||
        (array.null_count > 0 && array.buffers[0] == nullptr))
      refuse_column(name_, "lacks a buffer, or has more than its type");
  }

  template <class T, class Value>
  MAPSIDE_ALWAYS_INLINE static void store(T& out, Value&& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      out = T(value);
    } else {
      out = std::forward<Value>(value);
    }
  }

  // A dictionary's strings are read in no order. Asking for them together overlaps the misses.
  template <class T>
  static void prefetch_text([[maybe_unused]] const T* cells, [[maybe_unused]] std::size_t count) {
    if constexpr (std::same_as<cell::ValueOf<T>, std::string_view>) {
      for (std::size_t i = 0; i < count; ++i)
        detail::prefetch(std::optional(cells[i]).value_or("").data());
    }
  }

  // out[i] becomes the cell at position(i), or null where that is no_index.
  template <class T, class Position>
  void fill(const ArrowArray& array, T* out, std::size_t count, const Position& position) const {
    const auto store_null = [&]([[maybe_unused]] T& cell) {
      if constexpr (Optional<T>) {
        cell.reset();
      } else {
        refuse_null();
      }
    };
    if (storage_.kind == Storage::nothing) {
      for (std::size_t i = 0; i < count; ++i) store_null(out[i]);
      return;
    }
    arrow::with_cells<cell::ValueOf<T>>(storage_, array, name_, [&](auto cell) {
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t at = position(i);
        at == no_index ? store_null(out[i]) : store(out[i], cell(at));
      }
    });
  }

  std::string name_;
  std::size_t child_ = 0;
  Storage storage_;  // Of the values, which may be a dictionary's.
  char index_kind_ = '\0';
};

}  // namespace mapside::detail::arrow
