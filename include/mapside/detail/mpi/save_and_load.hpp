// mpi::save and mpi::load: saved results on a cluster whose ranks share a file system. mpi.hpp
// includes this.
//
// Both are collective, and fail as operations do: one rank's exception is a RankError on the
// others.
#pragma once

#include <mpi.h>

#include <concepts>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string>

#include "../../saved.hpp"
#include "saved_together.hpp"

namespace mapside::mpi {

// Saves every rank's `share`, in rank order, as one result. Each rank writes a part, and rank 0
// makes them all visible at once. If any rank fails before that, the old result stands.
template <std::ranges::input_range Rows>
void save(Rows&& share, const std::filesystem::path& directory, MPI_Comm comm) {
  using Row = std::ranges::range_value_t<Rows>;
  // It ends after the ranks have agreed on a failure, when none is still writing.
  std::optional<detail::Transaction> transaction;
  detail::Communicator::run(comm, [&](detail::Communicator& ranks) {
    const auto add_rows = [&](detail::PartWriter& part) {
      for (auto&& row : share) part.add<Row>(row);
    };
    detail::save_together(ranks, directory, detail::row_format_name<Row>(), add_rows, transaction);
    return true;
  });
}

// This rank's consecutive share of the rows, however many ranks saved them. The shares differ in
// size by at most one, and all come from the same save.
template <std::move_constructible K, class V = void>
[[nodiscard]] Loaded<K, V> load(const std::filesystem::path& directory, MPI_Comm comm) {
  const std::string row_format = detail::row_format_name<typename Loaded<K, V>::value_type>();
  return Loaded<K, V>(detail::Communicator::run(comm, [&](detail::Communicator& ranks) {
    return detail::open_together(ranks, directory, row_format);
  }));
}

}  // namespace mapside::mpi
