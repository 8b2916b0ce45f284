// An input skips the shuffle, or is gathered, only if that is right on every rank.

#include <functional>
#include <mapside/mpi.hpp>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/mpi.hpp"
#include "support/oracle.hpp"
#include "support/shrunk_engine.hpp"

namespace placement_tests {

using mapside::mpi::OnCluster;
using Traces = Records<std::uint64_t>;

Traces gathered(const auto& share, MPI_Comm comm) {
  Traces rows = mapside::mpi::gather(share, comm);
  std::ranges::sort(rows);
  return rows;
}

TEST_CASE("a result of one communicator is shuffled again on another of the same size", "[mpi]") {
  if (size_of() != 4) return;
  MPI_Comm row = MPI_COMM_NULL;
  MPI_Comm column = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() / 2, rank_in(), &row);
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() % 2, rank_in(), &column);
  const auto trace_of = [](int rank) { return Trace::of(static_cast<std::uint64_t>(rank)); };

  const auto by_row =
      mapside::reduce_by_key(Traces{{0, trace_of(rank_in())}}, std::plus<>{}, OnCluster{row});
  const auto by_both = mapside::reduce_by_key(by_row, std::plus<>{}, OnCluster{column});

  const Traces rows = gathered(by_both, MPI_COMM_WORLD);
  if (rank_in() == 0)
    CHECK(rows == Traces{{0, trace_of(0) + trace_of(1) + trace_of(2) + trace_of(3)}});
  MPI_Comm_free(&row);
  MPI_Comm_free(&column);
}

TEST_CASE("a result is shuffled again if another rank's input is not one", "[mpi]") {
  const Traces records = make_records(Shape::cyclic, 40, 20);
  const auto placed = mapside::reduce_by_key(my_part(records), std::plus<>{}, OnCluster{});
  const Traces plain = placed.to<std::vector>();

  const auto again = is_last() ? mapside::reduce_by_key(plain, std::plus<>{}, OnCluster{})
                               : mapside::reduce_by_key(placed, std::plus<>{}, OnCluster{});

  CHECK(again.stats().shuffled_records == plain.size());
  CHECK(digest_of(again) == digest_of(plain));
}

TEST_CASE("range partitioners whose bounds differ between ranks are refused", "[mpi]") {
  const mapside::RangePartitioner<std::uint64_t> ranges({is_last() ? 14U : 15U});
  const Traces records = make_records(Shape::cyclic, 20, 20);
  const Mentioning expected{size_of() == 1 ? "nothing was thrown" : "disagree on the partitioner"};

  CHECK(error_of<std::invalid_argument>([&] {
          return mapside::reduce_by_key(records, std::plus<>{}, ranges, OnCluster{});
        }) == expected);
  CHECK(error_of<std::invalid_argument>(
            [&] { return mapside::sort_by_key(records, ranges, OnCluster{}); }) == expected);
}

TEST_CASE("the rows of a broadcast join are gathered when they are broadcast in turn", "[mpi]") {
  const Traces table = make_records(Shape::cyclic, 1, 1);
  const auto first = mapside::join(table, mapside::broadcast(table), OnCluster{});
  const auto second = mapside::join(table, mapside::broadcast(first), OnCluster{});
  CHECK(std::ssize(second) == size_of());
}

TEST_CASE("ranks that fold and spill keep each key's values in rank order", "[mpi]") {
  const ShrunkEngine shrunk;
  const Traces records = make_records(Shape::zipf, 12000, 3000);
  const auto joined = joined_by_key(records);
  const Traces expected(joined.begin(), joined.end());

  for (const std::size_t limit : {0U, 48U << 10}) {
    for (const bool combine : {true, false}) {
      const auto result = mapside::combine_by_key(
          my_part(records), mapside::detail::Identity{}, std::plus<>{}, std::plus<>{}, combine,
          OnCluster{.threads = 2, .memory_limit = limit, .directory = "."});
      const Traces rows = gathered(result, MPI_COMM_WORLD);
      if (rank_in() == 0) CHECK((rows == expected));
    }
  }
  if (is_last()) {
    CHECK(ShrunkEngine::took(ShrunkEngine::Path::compact));
    CHECK(ShrunkEngine::took(ShrunkEngine::Path::spill));
  }
}

}  // namespace placement_tests
