// Everything in mapside.hpp, and the calls that need MPI. Link the target mapside::mpi.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "detail/mpi/on_cluster.hpp"
#include "detail/mpi/save_and_load.hpp"
#include "detail/mpi/share_of.hpp"
#include "mapside.hpp"

namespace mapside::mpi {

// Collective. On `root`, every rank's rows in rank order; elsewhere, nothing. They must fit in
// the root's memory.
template <detail::IsResult R>
[[nodiscard]] auto gather(const R& share, MPI_Comm comm, int root = 0) {
  using Row = typename detail::Unconst<typename R::value_type>::type;
  return detail::Communicator::run(comm, [&](detail::Communicator& ranks) {
    const auto target = static_cast<std::size_t>(root);
    ranks.require_same({{"the wire version", detail::wire_version, true},
                        {"the operation or its types", detail::fingerprint_of<Row>(), false},
                        {"the root", target, true}});
    if (target >= ranks.size()) {
      throw std::out_of_range("mapside: root " + std::to_string(root) + " is out of range for " +
                              std::to_string(ranks.size()) + " ranks");
    }
    const auto total = static_cast<std::size_t>(ranks.sum(share.size()));
    std::vector<std::vector<Row>> by_source(ranks.size());
    detail::Array<Row> block;
    const auto deliver = [&](std::size_t source, const detail::BlockHeader& header,
                             std::string_view payload) {
      detail::decode_block(payload, header.count(), nullptr, block);
      for (Row& row : block) by_source[source].push_back(std::move(row));
    };
    detail::Mailbox mail(ranks, detail::Mailbox::default_round_bytes, deliver);
    mail.address(target, 0);
    for (const auto& row : share) mail.add(row);
    mail.finish();

    std::vector<Row> rows;
    if (ranks.rank() == target) rows.reserve(total);
    for (auto& part : by_source) {
      for (auto&& row : std::exchange(part, {})) rows.push_back(std::move(row));
    }
    return rows;
  });
}

}  // namespace mapside::mpi
