#include <ctime>
#include <mapside/time_format.hpp>
#include <random>

#include "support/catch.hpp"

namespace time_format_test {

using mapside::TimeFormat;
using namespace std::chrono;

TEST_CASE("a TimeFormat reads what strftime writes", "[time_format]") {
  std::mt19937 random(5);
  for (const char* const pattern : {"%d/%b/%Y:%H:%M:%S", "%Y%m%d%H%M%S", "%A, %B %d %Y %I:%M:%S %p",
                                    "%y-%j %H.%M.%S 100%%", "%a %m/%d/%Y %H:%M:%S"}) {
    const TimeFormat format(pattern, 1970);
    for (int i = 0; i < 300; ++i) {
      const auto count = static_cast<std::time_t>(random() >> 1);
      char text[80];
      // NOLINTNEXTLINE(concurrency-mt-unsafe)
      REQUIRE(std::strftime(text, sizeof text, pattern, std::gmtime(&count)) != 0);
      CAPTURE(pattern, text);
      REQUIRE(format(text).time_since_epoch().count() == count);
    }
  }
}

TEST_CASE("a TimeFormat takes zones, fractions and parts of a date", "[time_format]") {
  const sys_days day = 2024y / 3 / 4;
  const TimeFormat log("%d/%b/%Y:%T %z");
  for (const char* const text :
       {"04/Mar/2024:13:55:36 -0700", " 4/MAR/2024:20:55:36  Z ", "05/mar/2024:02:25:36 +05:30"})
    CHECK((log(text) == day + 20h + 55min + 36s));
  CHECK((TimeFormat("%FT%T.%f%Z").as<sys_time<milliseconds>>("2024-03-04T00:00:01.25UTC") ==
         day + 1250ms));
  CHECK((TimeFormat("%F %T").as<sys_time<microseconds>>("2024-03-04 00:00:01.000002") ==
         day + 1000002us));
  CHECK((TimeFormat("%b %e %Y").as<year_month_day>("Mar  4 2024") == 2024y / 3 / 4));
  CHECK((TimeFormat("%m/%Y").as<year_month>("3/2024") == 2024y / 3));
  CHECK((TimeFormat("%s")("1709510400") == day));
}

TEST_CASE("a TimeFormat refuses what it would have to guess or round", "[time_format]") {
  for (const auto& [pattern, text, problem] : std::initializer_list<std::array<const char*, 3>>{
           {"%F", "2023-02-29", "does not exist"},
           {"%Y %j", "2023 366", "does not exist"},
           {"%F", "2024-03-04x", "does not match"},
           {"%F", "24-03-04", "does not match"},
           {"%F", "", "does not match"},
           {"%Y%m%d", "2024111", "does not match"},
           {"%F %R", "2024-03-04 24:00", "does not match"},
           {"%F %R %Z", "2024-03-04 10:00 EST", "does not match"},
           {"%s", "1709510400000", "does not match"},
           {"%F %T", "2024-03-04 00:00:00.5", "would be rounded"},
           {"%a %F", "Tue 2024-03-04", "another day of the week"},
           {"%b %d", "Mar 4", "needs one year"},
           {"%d/%m/%y", "4/3/24", "earliest year"},
           {"%F %I:%M", "", "%p"},
           {"%Y-%M-%d", "", "skips a part"},
           {"%F %H:%m", "", "twice"},
           {"%F %q", "", "unknown part %q"},
           {"%F %", "", "unknown part"}}) {
    CHECK(error_of<std::invalid_argument>([p = pattern, t = text] { return TimeFormat(p)(t); }) ==
          Mentioning{problem});
  }
}

}  // namespace time_format_test
