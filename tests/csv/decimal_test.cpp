#include <cstdint>
#include <map>
#include <mapside/by_key.hpp>
#include <mapside/decimal.hpp>
#include <sstream>
#include <utility>
#include <vector>

#include "codec/round_trip.hpp"

namespace decimal_test {
using mapside::Decimal;

template <int Scale>
std::string printed(Decimal<Scale> number) {
  std::ostringstream out;
  out << number;
  return out.str();
}

TEST_CASE("a Decimal prints every digit of its scale") {
  CHECK(printed(Decimal<2>{.units = 1999}) == "19.99");
  CHECK(printed(Decimal<2>{-5}) == "-0.05");
  CHECK(printed(Decimal<3>{}) == "0.000");
  CHECK(printed(Decimal<0>{120}) == "120");
  CHECK(printed(Decimal<18>{INT64_MIN}) == "-9.223372036854775808");
  CHECK(printed(Decimal<18>{-1}) == "-0.000000000000000001");
  CHECK(static_cast<double>(Decimal<2>{1999}) == 19.99);
}

TEST_CASE("Decimal arithmetic is exact across scales") {
  constexpr Decimal<2> price{1999};
  CHECK(printed(price * Decimal<2>{95}) == "18.9905");
  CHECK(printed(3 * price) == "59.97");
  CHECK(printed(-price * std::size_t{2}) == "-39.98");
  CHECK(printed(Decimal<0>{1} - price) == "-18.99");
  CHECK(printed(price + Decimal<3>{1}) == "19.991");
  Decimal<2> total = price;
  CHECK(((total += price) -= Decimal<1>{5}).units == 3948);

  CHECK(price == Decimal<4>{199900});
  CHECK(price < Decimal<4>{199901});
  CHECK(Decimal<4>{-199901} < -price);
  CHECK(Decimal<0>{} > Decimal<2>{-1});
  CHECK(Decimal<0>{INT64_MAX} > Decimal<18>{INT64_MAX});
}

TEST_CASE("Decimal arithmetic throws where it would wrap") {
  constexpr Decimal<2> most{INT64_MAX};
  constexpr Decimal<2> least{INT64_MIN};
  CHECK((most + least).units == -1);
  CHECK((Decimal<2>{-1} - most) == least);
  CHECK((Decimal<2>{-1} * (std::uint64_t{1} << 63)) == least);
  CHECK_THROWS_AS(most + Decimal<2>{1}, std::overflow_error);
  CHECK_THROWS_AS(least - Decimal<2>{1}, std::overflow_error);
  CHECK_THROWS_AS(-least, std::overflow_error);
  CHECK_THROWS_AS(least * -1, std::overflow_error);
  CHECK_THROWS_AS(Decimal<2>{1} * UINT64_MAX, std::overflow_error);
  CHECK_THROWS_AS(most * Decimal<1>{2}, std::overflow_error);
  CHECK_THROWS_AS(most + Decimal<3>{}, std::overflow_error);
}

TEST_CASE("a Decimal is a key, and is stored under a name with its scale") {
  const std::vector<std::pair<Decimal<2>, Decimal<1>>> records{{{5}, {1}}, {{7}, {2}}, {{5}, {3}}};
  const auto sums = mapside::reduce_by_key(records, std::plus<>{});
  CHECK(std::map<Decimal<2>, Decimal<1>>(sums.begin(), sums.end()) ==
        std::map<Decimal<2>, Decimal<1>>{{{5}, {4}}, {{7}, {2}}});

  check_round_trip(Decimal<2>{-1999});
  CHECK(format_name<std::pair<Decimal<2>, Decimal<4>>>() == "tuple<decimal<2>,decimal<4>>");
}

}  // namespace decimal_test
