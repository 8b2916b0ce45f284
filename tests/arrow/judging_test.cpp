#if __has_include(<arrow/c/abi.h>)
#include <map>
#include <mapside/arrow.hpp>
#include <mapside/mapside.hpp>

#include "support/catch.hpp"

namespace judging_test {

using namespace mapside;
using namespace std::chrono;

// Nothing if the value is refused.
template <class T, class From>
std::optional<T> read_as(From value) {
  ArrowArrayStream stream;
  to_arrow(std::vector{value}, {"x"}, &stream);
  auto rows = from_arrow<T>(&stream, "x");
  try {
    return std::get<0>(*rows.begin());
  } catch (const std::invalid_argument& error) {
    CHECK(error.what() == Mentioning{"does not fit"});
    return std::nullopt;
  }
}

TEST_CASE("each Arrow number is judged by its value", "[arrow]") {
  CHECK((read_as<int>(std::int64_t{2024}) == 2024));
  CHECK((read_as<int>(std::int64_t{INT32_MIN}) == INT32_MIN));
  CHECK(!read_as<int>(std::int64_t{INT32_MAX} + 1));
  CHECK(!read_as<std::uint64_t>(-1));
  CHECK(!read_as<std::int64_t>(UINT64_MAX));
  CHECK((read_as<int>(3.0) == 3));
  for (const double number : {3.5, 1e30, double{NAN}}) CHECK(!read_as<int>(number));
  CHECK((read_as<double>(std::int64_t{1} << 60) == 0x1p60));
  CHECK(!read_as<double>((std::int64_t{1} << 53) + 1));
  CHECK((read_as<float>(0.25) == 0.25F));
  CHECK(!read_as<float>(0.1));
  CHECK((read_as<Decimal<2>>(19.99) == Decimal<2>{.units = 1999}));
  CHECK(!read_as<Decimal<2>>(0.1 + 0.2));
  CHECK((read_as<Decimal<2>>(-7) == Decimal<2>{.units = -700}));
  CHECK(!read_as<Decimal<2>>(INT64_MAX / 50));
  CHECK((read_as<double>(Decimal<2>{.units = 1999}) == 19.99));
  CHECK((read_as<double>(Decimal<3>{.units = INT64_MAX}) == 9223372036854775.807));
  CHECK((read_as<short>(Decimal<2>{.units = -500}) == -5));
  CHECK(!read_as<short>(Decimal<2>{.units = 501}));
}

TEST_CASE("each Arrow time is judged by its value", "[arrow]") {
  const sys_days day = 1969y / 3 / 1;
  CHECK((read_as<sys_time<microseconds>>(day + 5ms) == day + 5ms));
  CHECK((read_as<sys_seconds>(day + 5000ms) == day + 5s));
  CHECK(!read_as<sys_seconds>(day + 5ms));
  CHECK(!read_as<sys_time<nanoseconds>>(sys_days(2300y / 1 / 1) + 0s));
  CHECK((read_as<sys_time<hours>>(day) == day));
  CHECK((read_as<year_month>(day + 0us) == 1969y / 3));
  CHECK(!read_as<year_month>(day + days(1)));
  CHECK(!read_as<sys_days>(day + 1s));
  CHECK((read_as<minutes>(-120000ms) == -2min));
  CHECK(error_of([&] { return read_as<local_seconds>(day + 0s); }) ==
        Mentioning{"cannot be read as"});
  CHECK(error_of([&] { return read_as<std::int64_t>(day + 0s); }) ==
        Mentioning{"cannot be read as int64"});
}

struct Sale {
  std::string_view city;
  int amount;
};

TEST_CASE("to_arrow takes any input, and from_arrow gives structs", "[arrow]") {
  ArrowArrayStream stream;
  to_arrow(emit_from<std::string, long>(std::vector{100000, 3},
                                        [](int count, auto& emit) {
                                          for (int i = 0; i < count; ++i)
                                            emit(i % 2 == 0 ? "Oslo" : "Lima", 2);
                                        }),
           {"city", "amount"}, &stream);
  const auto sums = aggregate_by_key(
      keyed(from_arrow<Sale>(&stream, "city", "Amount"), &Sale::city), agg::sum(&Sale::amount));
  CHECK((sums.to<std::map>() ==
         std::map<std::string, std::int64_t>{{"Lima", 100002}, {"Oslo", 100004}}));
}

}  // namespace judging_test
#endif
