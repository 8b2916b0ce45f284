// A user's Serializer for a pair, beside the pairs that the library itself makes.
#include <map>
#include <mapside/by_key.hpp>
#include <mapside/on_disk.hpp>
#include <vector>

#include "round_trip.hpp"
#include "support/scratch_directory.hpp"

namespace pair_serializer_tests {

struct Start {
  int at;
  friend auto operator<=>(Start, Start) = default;
};
using Stretch = std::pair<Start, int>;

struct LongPath {
  int id;
  char path[4096];
  double weight;
};

}  // namespace pair_serializer_tests

template <>
struct mapside::Serializer<pair_serializer_tests::Stretch> {
  using Stretch = pair_serializer_tests::Stretch;

  static void write(Writer& out, const Stretch& stretch) {
    out.write(stretch.first.at, stretch.second - stretch.first.at);
  }
  static Stretch read(Reader& in) {
    const int start = in.read<int>();
    return {{start}, start + in.read<int>()};
  }
};

namespace pair_serializer_tests {

TEST_CASE("a pair's Serializer reads what it wrote in a spilled group", "[serializer]") {
  const ScratchDirectory scratch;
  const Stretch stretch{{100}, 105};
  const std::vector<std::pair<int, Stretch>> records(200000, {1, stretch});
  const auto groups = mapside::group_by_key(
      records, mapside::OnDisk{.memory_limit = 1 << 20, .directory = scratch.path()});
  REQUIRE(groups.stats().spilled_bytes > 0);
  std::size_t whole = 0;
  for (const auto& [key, group] : groups) {
    for (const Stretch& value : group) whole += value == stretch ? 1U : 0U;
  }
  CHECK(whole == records.size());
}

TEST_CASE("a map's entries keep their stored form beside a pair's Serializer", "[serializer]") {
  const std::map<Start, int> ends{{{100}, 105}};
  CHECK(encoded(ends) == '\1' + encoded(100) + encoded(105));
  check_round_trip(ends);
  check_round_trip(std::vector<Stretch>(ends.begin(), ends.end()));
}

TEST_CASE("a row with a const key can be read back as a plain pair", "[serializer]") {
  mapside::Writer out;
  mapside::detail::encode_item(out, std::pair<const Start, int>{{100}, 105});
  mapside::detail::Array<Stretch> rows;
  mapside::detail::decode_block({Codec::data(out), Codec::size(out)}, 1, nullptr, rows);
  CHECK((rows[0] == Stretch{{100}, 105}));
}

TEST_CASE("a struct with a long array and no pointer leaves memory", "[serializer]") {
  const auto copy = decoded<LongPath>(encoded(LongPath{7, "/srv", 0.5}));
  CHECK((copy.id == 7 && copy.path == std::string("/srv") && copy.weight == 0.5));
}

}  // namespace pair_serializer_tests
