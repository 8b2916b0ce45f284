// Run under mpiexec. Every rank builds the whole input, and passes its own part of it.
#include <mapside/mpi.hpp>

#include "support/catch.hpp"
#include "support/mpi.hpp"
#include "support/oracle.hpp"
#include "support/shrunk_engine.hpp"

using mapside::HashPartitioner;
using mapside::mpi::gather;
using mapside::mpi::OnCluster;
using mapside::mpi::RankError;

namespace {

// The partitioner, the merge and the serialiser can each be made to differ or fail on one rank.
struct Local {
  static inline std::uint64_t hash_offset = 0;
  static inline std::string failing_step;

  static void step(std::string_view name) {
    if (name == failing_step) throw std::range_error("broken " + failing_step);
  }

  Local(std::uint64_t value = 0) : number(value) {}
  auto operator<=>(const Local&) const = default;
  std::uint64_t number;
};

}  // namespace

template <>
struct std::hash<Local> {
  std::size_t operator()(const Local& key) const {
    return Local::step("hash"), key.number + Local::hash_offset;
  }
};

template <>
struct mapside::Serializer<Local> {
  static void write(Writer& out, const Local& key) { Local::step("write"), out.write(key.number); }
  static Local read(Reader& in) { return Local::step("read"), in.read<std::uint64_t>(); }
};

namespace {

struct Join {
  Trace operator()(Trace a, Trace b) const { return Local::step("merge"), a + b; }
};

template <class In>
auto join_traces(const In& records, const OnCluster& place, bool combine = true,
                 int partitions = 0) {
  return mapside::combine_by_key(
      records, std::identity{}, Join{}, Join{},
      HashPartitioner{partitions == 0 ? size_of(place.comm) : partitions}, combine, place);
}

template <class Share, class Expected>
void check_gathered(const Share& share, const Expected& expected, MPI_Comm comm = MPI_COMM_WORLD) {
  const int root = size_of(comm) - 1;
  const auto rows = gather(share, comm, root);
  CHECK(digest_of(rows) == digest_of(rank_in(comm) == root ? expected : Expected()));
}

void check_still_usable() {
  const auto all = make_records<Local>(Shape::uniform, 1000, 300);
  check_gathered(join_traces(my_part(all), {}), joined_by_key(all));
}

}  // namespace

TEST_CASE("values merge in rank order, with any threads, partitions and limit", "[mpi]") {
  const ShrunkEngine shrunk;
  const auto all = make_records<std::string>(GENERATE(Shape::uniform, Shape::zipf), 12000,
                                             GENERATE(as<std::size_t>(), 3000, 1U << 20));
  const auto expected = joined_by_key(all);
  const auto mine = my_part(all);
  check_gathered(join_traces(mine, {.threads = 2}), expected);
  check_gathered(join_traces(mine, {.threads = 1, .seed = 5}, false, 2), expected);
  const auto limited = join_traces(
      mine,
      {.threads = 2, .memory_limit = std::size_t{64U << 10} << rank_in() % 2, .directory = "."},
      true, 11);
  check_gathered(limited, expected);
  if (rank_in() == 0) CHECK(limited.stats().spilled_bytes != 0);
}

TEST_CASE("the default partitioner gives every rank work, and the next step sends nothing",
          "[mpi]") {
  const auto all = make_records(Shape::uniform, 60000, 1000);
  const auto mine = my_part(all);
  const auto groups = mapside::group_by_key(mine, OnCluster{});
  const auto partitioned = mapside::partition_by(mine, OnCluster{});
  CHECK(groups.size() > 1000U / static_cast<unsigned>(size_of()) / 2);
  check_gathered(groups, joined_by_key(all));

  const auto sums = join_traces(partitioned, {});
  CHECK(sums.stats().sent_bytes == 0);
  CHECK(sums.stats().shuffled_records == 0);
  check_gathered(sums, joined_by_key(all));

  // A local result has the same partitioner, but its keys are not on their ranks.
  const auto local = mapside::partition_by(mine, HashPartitioner{size_of()}, mapside::OnDisk{});
  const auto combined = join_traces(local, {});
  check_gathered(combined, joined_by_key(all));
  if (size_of() > 1 && is_last())
    CHECK(combined.stats().sent_bytes < partitioned.stats().sent_bytes / 5);
}

TEST_CASE("joins and sorts equal the single-process result", "[mpi]") {
  auto left = make_records(Shape::zipf, 40000, 20000, 1);
  const auto right = make_records(Shape::uniform, 10000, 20000, 2);
  const auto by_key = [](const auto& row) { return row.first; };
  auto joined =
      gather(mapside::left_outer_join(my_part(left), my_part(right), OnCluster{}), MPI_COMM_WORLD);
  auto expected = mapside::left_outer_join(left, right).to<std::vector>();
  std::ranges::stable_sort(joined, {}, by_key);
  std::ranges::stable_sort(expected, {}, by_key);
  if (rank_in() == 0) CHECK((joined == expected));

  const auto share =
      mapside::sort_by_key(my_part(left), mapside::Descending{},
                           OnCluster{.threads = 2, .memory_limit = 1 << 20, .directory = "."});
  CHECK(share.size() > left.size() / static_cast<unsigned>(size_of()) / 2);
  const auto sorted = gather(share, MPI_COMM_WORLD);
  std::ranges::stable_sort(left, std::greater<>{}, by_key);
  if (rank_in() == 0) CHECK((sorted == left));
}

TEST_CASE("sub-communicators work, and the user's messages are left alone", "[mpi]") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() % 2, -rank_in(), &half);
  int received = 0;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &pending);
  const auto all =
      make_records<Local>(Shape::uniform, 5000, 2000, static_cast<std::uint64_t>(rank_in() % 2));
  check_gathered(join_traces(my_part(all, half), {.comm = half}), joined_by_key(all), half);
  const int sent = 42;
  MPI_Send(&sent, 1, MPI_INT, rank_in(half), 0, half);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  CHECK(received == sent);
  MPI_Comm_free(&half);
  CHECK(error_of([&] { return join_traces(all, {.comm = MPI_COMM_NULL}, true, 1); }) ==
        Mentioning{"MPI_COMM_NULL"});
}

TEST_CASE("records larger than a round arrive whole, and no input is fine", "[mpi]") {
  Records<std::string> all;
  for (std::uint64_t i = 0; i < 12; ++i)
    all.emplace_back(std::string(i % 3 == 0 ? 5000000 : 10, 'k') + std::to_string(i % 6),
                     Trace::of(i));
  check_gathered(join_traces(my_part(all), {}), joined_by_key(all));
  CHECK(join_traces(Records<std::string>(), {}).empty());
}

TEST_CASE("one rank's failure is every rank's, and the communicator stays usable", "[mpi]") {
  const ShrunkEngine shrunk;
  const auto mine =
      make_records<Local>(Shape::uniform, 8000, 4000, static_cast<std::uint64_t>(rank_in()));
  const std::atomic<bool> cancel = true;
  const auto check_failure = [&](const OnCluster& broken, const std::string& step, bool combine,
                                 const std::string& cause) {
    CAPTURE(step, cause);
    if (is_last()) {
      Local::failing_step = step;
      const std::string message = error_of([&] { return join_traces(mine, broken, combine); });
      Local::failing_step.clear();
      CHECK(message == Mentioning{cause});
      CHECK(message != Mentioning{"rank"});
    } else {
      const std::string message =
          error_of<RankError>([&] { return join_traces(mine, {}, combine); });
      CHECK(message == Mentioning{"rank " + std::to_string(size_of() - 1) + " failed"});
      CHECK(message == Mentioning{cause});
    }
    check_still_usable();
  };
  check_failure({}, "hash", true, "broken hash");
  check_failure({.threads = 2}, "merge", true, "broken merge");
  check_failure({}, "merge", false, "broken merge");
  if (size_of() > 1) {
    check_failure({}, "write", false, "broken write");
    check_failure({}, "read", false, "broken read");
  }
  check_failure({.cancel = &cancel}, "", true, "cancelled");
  check_failure({.memory_limit = 10}, "", true, "the minimum is");
  check_failure({.memory_limit = 64 << 10, .directory = "no/such/directory"}, "", true,
                "no/such/directory");
}

TEST_CASE("ranks that disagree get an error, not a split key", "[mpi]") {
  const auto mine = make_records<Local>(Shape::uniform, GENERATE(as<std::size_t>(), 1, 3000), 1000);
  const auto check_error = [&](const auto& call, const std::string& cause) {
    CHECK(error_of(call) == Mentioning{size_of() == 1 ? "nothing was thrown" : cause});
    Local::hash_offset = 0;
    check_still_usable();
  };
  check_error([&] { return join_traces(mine, {}, true, is_last() ? 5 : 6); },
              "disagree on the partition count");
  check_error([&] { return join_traces(mine, {.seed = is_last() ? 1U : 0U}); },
              "disagree on the seed");
  check_error([&] { return gather(join_traces(mine, {}), MPI_COMM_WORLD, rank_in()); },
              "disagree on the root");
  check_error(
      [&] {
        return is_last() ? join_traces(Records<std::string>(), {}).size()
                         : join_traces(mine, {}).size();
      },
      "disagree on the operation");
  Local::hash_offset = is_last() ? 1 : 0;
  check_error([&] { return join_traces(mine, {}); }, "the same key in different places");
  const auto other_version = [](mapside::detail::Communicator& comm) {
    comm.require_same({{"the wire version", mapside::detail::wire_version + 1, true}});
    return std::size_t{0};
  };
  check_error(
      [&] {
        return is_last() ? mapside::detail::Communicator::run(MPI_COMM_WORLD, other_version)
                         : join_traces(mine, {}).size();
      },
      "the wire version");
}

// Hidden, since it needs 16 GiB of memory. docs/development.md has the command.
TEST_CASE("more than 2 GiB goes to one rank, in one record too", "[.huge]") {
  const std::size_t count = GENERATE(1U, 40000U);
  const std::size_t bytes = (std::size_t{1} << 31) / count + 1000;
  Records<std::string> mine;
  while (is_last() && mine.size() < count) mine.emplace_back(std::string(bytes, 'k'), Trace::of(1));
  const auto result =
      mapside::partition_by(std::move(mine), mapside::HashPartitioner{1}, OnCluster{});
  if (is_last()) CHECK(result.stats().sent_bytes > count * bytes);
  CHECK(result.size() == (rank_in() == 0 ? count : 0));
  CHECK(std::ranges::all_of(result, [&](const auto& row) {
    return row.first.size() == bytes && row.first.find_first_not_of('k') == std::string::npos;
  }));
}
