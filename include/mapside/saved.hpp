// save and load: results that outlive their process. docs/reference.md is the manual.
//
// A save is all or nothing, and a load is whole or refused. The files are the same for every
// compiler and platform. Not part of mapside.hpp, because it needs <filesystem>.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>

#include "detail/input/rank_share.hpp"
#include "detail/input/run_iterator.hpp"
#include "detail/meta/parts.hpp"
#include "detail/saved/part_writer.hpp"
#include "detail/saved/saved_rows.hpp"
#include "detail/saved/snapshot.hpp"
#include "detail/saved/transaction.hpp"
#include "in_memory.hpp"
#include "serializer.hpp"

namespace mapside {

// The rows of a saved result, in their order: a sized forward range of pair<K, V>, or of K if V is
// void. It reads block by block, and an operation reads it on all its threads.
//
// It keeps the files open, so it gives the same rows whatever is saved there later. Copies and
// iterators share them. An iterator yields copies of the rows, or rvalues if they are move-only.
// Reading throws std::runtime_error, naming the file, if a block is damaged.
template <class K, class V = void>
class Loaded {
 public:
  using value_type = std::conditional_t<std::is_void_v<V>, K, std::pair<K, V>>;
  using size_type = std::size_t;
  // A row is handed out as a copy, since a reference would end with its block. It is const so that
  // `auto&` binds to it.
  using iterator = detail::RunIterator<
      typename detail::SavedElements<value_type>::SharedRuns,
      std::conditional_t<detail::Copyable<value_type>, const value_type, value_type&&>>;
  using const_iterator = iterator;

  explicit Loaded(std::shared_ptr<const detail::Snapshot> snapshot) noexcept
      : snapshot_(std::move(snapshot)) {}

  [[nodiscard]] std::size_t size() const noexcept {
    return snapshot_->end_row() - snapshot_->first_row();
  }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] iterator begin() const { return iterator(std::in_place, mapside_elements({})); }
  [[nodiscard]] iterator end() const noexcept { return {}; }

  [[nodiscard]] detail::SavedElements<value_type> mapside_elements(
      const detail::ReadTerms& /*terms*/) const noexcept {
    return detail::SavedElements<value_type>(snapshot_);
  }
  [[nodiscard]] bool mapside_is_share() const noexcept { return snapshot_->is_share(); }

 private:
  std::shared_ptr<const detail::Snapshot> snapshot_;
};

// Replaces what `directory` loads as with `rows`: a result, or any other range. They are on the
// disk when it returns. Waits for another save to the same directory, and refuses a directory that
// holds other things, hidden ones aside. The files get the permissions of the manifest that they
// replace. Of `place` it uses threads, cancel and executor. It refuses one rank's share of a
// result.
template <std::ranges::input_range Rows>
void save(Rows&& rows, const std::filesystem::path& directory, const InMemory& place = {}) {
  detail::refuse_rank_share(rows);
  detail::Transaction transaction(directory, place.cancel);
  transaction.commit(detail::row_format_name<std::ranges::range_value_t<Rows>>(),
                     detail::write_parts(rows, directory, transaction.save_id(), place));
}

// Throws, naming the file and the cause, unless `directory` has every part of a result of these
// types. Leave V out for the bare items of `distinct`.
template <std::move_constructible K, class V = void>
[[nodiscard]] Loaded<K, V> load(const std::filesystem::path& directory) {
  using Row = typename Loaded<K, V>::value_type;
  return Loaded<K, V>(detail::Snapshot::open(directory, detail::row_format_name<Row>(), {}));
}

}  // namespace mapside
