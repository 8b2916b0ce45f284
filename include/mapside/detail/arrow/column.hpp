// Column: one named column of a stream, and how runs of its rows become C++ values.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../cells/typed_rows.hpp"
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

// The one of `names` that is exactly `name`, or failing that nearly.
inline std::size_t find_column(const std::vector<std::string>& names, std::string_view name) {
  const std::vector<std::size_t> found = cell::columns_named(names, name);
  if (found.size() == 1) return found[0];
  if (!found.empty())
    refuse_column(name,
                  "is ambiguous: " + std::to_string(found.size()) + " columns have that name");
  std::string problem =
      names.empty() ? "is missing: there are no columns" : "is missing: there are";
  for (std::size_t i = 0; i < smaller(names.size(), 200); ++i)
    problem.append(i == 0 ? " \"" : ", \"").append(names[i]) += '"';
  refuse_column(name, problem);
}

class Column {
 public:
  // `name` is for messages.
  Column(const ArrowSchema& schema, std::size_t child, std::string_view name)
      : name_(name), child_(child) {
    const ArrowSchema& field = *schema.children[child];
    if (field.dictionary != nullptr) {
      index_kind_ = field.format[0];
      if (!arrow::with_integer_type(index_kind_, [](auto) {}) || field.format[1] != '\0')
        refuse_column(name, "is a dictionary whose indices are " + name_of(field.format));
      if (field.dictionary->dictionary != nullptr)
        refuse_column(name, "is a dictionary of dictionaries: decode one of them first");
    }
    format_ = (field.dictionary != nullptr ? *field.dictionary : field).format;
    storage_ = storage_of(format_);
  }

  template <class T>
  void require() const {
    if (storage_.may_hold<T>()) return;
    arrow::refuse_column(
        name_, "is " + name_of(format_) + ", which cannot be read as " + arrow::name_of_type<T>());
  }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] bool has_text_dictionary() const noexcept {
    return has_dictionary() && storage_.meaning == Storage::bytes;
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

  // Up to run_length rows of `batch` from row `first`.
  template <class T>
  void read(const ArrowArray& batch, std::size_t first, std::size_t count, cell::Target out) const {
    const ArrowArray& array = in(batch);
    const std::size_t start = offset_of(array) + offset_of(batch) + first;
    const void* const validity = validity_of(array);
    std::size_t positions[run_length];
    if (has_dictionary()) {
      read_indices(batch, first, count, positions);
      read_dictionary<T>(batch, positions, count, out);
      prefetch_text<T>(out, count);
    } else if (storage_.kind == Storage::nothing || has_null(validity, start, count)) {
      for (std::size_t i = 0; i < count; ++i)
        positions[i] =
            storage_.kind != Storage::nothing && bit_at(validity, start + i) ? start + i : no_index;
      fill<T>(array, positions, count, out);
    } else {
      arrow::with_cells<cell::ValueOf<T>>(storage_, array, name_, [=](auto cell) {
        for (std::size_t i = 0; i < count; ++i) store(out.at<T>(i), cell(start + i));
      });
    }
  }

  // The same rows where they lie, if they are an array of Ts. Otherwise null.
  template <class T>
  const T* in_place([[maybe_unused]] const ArrowArray& batch, [[maybe_unused]] std::size_t first,
                    [[maybe_unused]] std::size_t count) const {
    if constexpr (cell::Number<T>) {
      const ArrowArray& array = in(batch);
      const std::size_t start = offset_of(array) + offset_of(batch) + first;
      if (!has_dictionary() && storage_.meaning == Storage::number &&
          storage_.kind == arrow::format_of<T>()[0] &&
          !has_null(validity_of(array), start, count) &&
          reinterpret_cast<std::uintptr_t>(array.buffers[1]) % alignof(T) == 0)
        return static_cast<const T*>(array.buffers[1]) + start;
    }
    return nullptr;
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

  // It uses up the indices.
  template <class T>
  void read_dictionary(const ArrowArray& batch, std::size_t* indices, std::size_t count,
                       cell::Target out) const {
    const ArrowArray& dictionary = *in(batch).dictionary;
    const void* const validity = validity_of(dictionary);
    const std::size_t offset = offset_of(dictionary);
    for (std::size_t i = 0; i < count && (offset != 0 || validity != nullptr); ++i) {
      const bool null = indices[i] == no_index ||
                        (validity != nullptr && !arrow::bit_at(validity, offset + indices[i]));
      indices[i] = null ? no_index : offset + indices[i];
    }
    fill<T>(dictionary, indices, count, out);
  }

  [[noreturn]] void refuse_null() const {
    throw BadValue(name_, "has a null: read it as a std::optional");
  }

 private:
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
  static void prefetch_text([[maybe_unused]] cell::Target cells,
                            [[maybe_unused]] std::size_t count) {
    if constexpr (std::same_as<cell::ValueOf<T>, std::string_view>) {
      for (std::size_t i = 0; i < count; ++i)
        detail::prefetch(std::optional(cells.at<T>(i)).value_or("").data());
    }
  }

  // Each cell becomes the one at its position, or null where that is no_index.
  template <class T>
  MAPSIDE_NOINLINE void fill(const ArrowArray& array, const std::size_t* positions,
                             std::size_t count, cell::Target out) const {
    const auto store_null = [&]([[maybe_unused]] T& cell) {
      if constexpr (Optional<T>) {
        cell.reset();
      } else {
        refuse_null();
      }
    };
    if (storage_.kind == Storage::nothing) {
      for (std::size_t i = 0; i < count; ++i) store_null(out.at<T>(i));
      return;
    }
    arrow::with_cells<cell::ValueOf<T>>(storage_, array, name_, [&](auto cell) {
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t at = positions[i];
        at == no_index ? store_null(out.at<T>(i)) : store(out.at<T>(i), cell(at));
      }
    });
  }

  std::string name_;
  std::size_t child_;
  std::string format_;  // Of the values, which may be a dictionary's.
  Storage storage_;
  char index_kind_ = '\0';
};

}  // namespace mapside::detail::arrow
