#include <atomic>
#include <bit>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <map>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <random>
#include <thread>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"
#include "support/text_files.hpp"

#ifndef _WIN32
#include <sys/stat.h>
#endif

namespace csv_reading_test {

using mapside::CsvError;
using mapside::CsvFormat;
using mapside::Decimal;
using mapside::from_csv;
using namespace std::chrono;
using Pairs = std::vector<std::tuple<std::string, double>>;

template <class... Arguments>
Pairs pairs_in(std::string_view text, const Arguments&... arguments) {
  TextFiles files;
  const auto rows = from_csv<std::string, double>(files.add(text), arguments...);
  return {rows.begin(), rows.end()};
}

Pairs sales_in(std::string_view text) { return pairs_in(text, "city", "amount"); }
std::string refusal_of(std::string_view text) {
  return error_of<CsvError>([&] { return sales_in(text); });
}

// The one cell of a file that has `field` in quotes.
template <class T>
T cell(const std::string& field, CsvFormat format = {}) {
  TextFiles files;
  const std::string between(1, format.separator == 0 ? ',' : format.separator);
  const std::string path = files.add("k" + between + "v\nx" + between + '"' + field + "\"\n");
  return std::get<0>(*from_csv<T>(path, format, "v").begin());
}

template <class T>
std::string fault(const std::string& field, const CsvFormat& format = {}) {
  return error_of<CsvError>([&] { return cell<T>(field, format); });
}

TEST_CASE("a file as people save it gives the clean file's rows", "[csv]") {
  const Pairs clean{{"Oslo", 1.5}, {"Rome", 20}};
  for (const char* const text : {
           "city,amount\nOslo,1.5\nRome,20\n",
           "\357\273\277city,amount\r\nOslo,1.5\r\nRome,20",
           "city,amount\rOslo,1.5\rRome,20\r",
           "\n\ncity,amount\n\nOslo,1.5\n,\n  \n,,,\nRome,20\n\n,\n",
           "city,amount,\nOslo,1.5,\nRome,20,\n",
           "city,amount\nOslo,1.5,\nRome,20,\n",
           "city,amount,\nOslo,1.5\nRome,20\n",
           "sep=;\ncity;amount\nOslo;1,5\nRome;20\n",
           "\"sep=:\"\r\ncity:amount\r\nOslo:1.5\r\nRome:20\r\n",
           "Sales by city, \"final\"\n\"Made on;\nMonday\",,\n\ncity,amount\nOslo,1.5\nRome,20\n",
           "amount\tnote\tcity\n1.5\ta, b; c\tOslo\n20\t5\" nail\tRome\n",
           " City | AMOUNT \nOslo| +1.50 \nRome|2e1\n",
           "\"city\";\"amount\"\n\"Oslo\";\"1.5\"\n\"Rome\" ;\"020\"\n",
           "\"city\", \"amount\"\n \"Oslo\",  \"1.5\"\nRome,\t\"20\" \n",
           "City,city,amount\nx,Oslo,1.5\ny,Rome,20\n",
       }) {
    CAPTURE(text);
    CHECK(sales_in(text) == clean);
  }
  CHECK(sales_in("city,amount\n\"a,\"\"b\"\"\r\nc\",1\n5\" nail,2\n NA,3\n,4\n") ==
        Pairs{{"a,\"b\"\r\nc", 1}, {"5\" nail", 2}, {" NA", 3}, {"", 4}});
  for (const char* const text : {"", "\xef\xbb\xbf\r\n", "city,amount", "city,amount\n,\n"})
    CHECK(sales_in(text).empty());
}

TEST_CASE("a single name finds its column", "[csv]") {
  const auto cities_in = [](std::string_view text) {
    TextFiles files;
    std::string cities;
    for (const auto& [city] : from_csv<std::string>(files.add(text), "city")) cities += city + '.';
    return cities;
  };
  CHECK(cities_in("\tcity\n0\tOslo\n1\tRome\n") == "Oslo.Rome.");
  CHECK(cities_in("City\t\nOslo\t\nRome\t\n") == "Oslo.Rome.");
  CHECK(cities_in("id,City\n1,Oslo\n2,city\n") == "Oslo.city.");
  CHECK(error_of<CsvError>([&] { return cities_in("City,\nid,city\n1,Oslo\n"); }) ==
        Mentioning{"the header may be this row, with 'City', or a later one"});
  CHECK(cities_in("Sales\n,Made in May,\n\nid,city,n\n1,Oslo,2\n") == "Oslo.");
  // It is a value, or a title.
  for (const char* const text :
       {"town,n\nOslo,1\ncity,2\nRome,3\n", "town\nOslo\nCity\nRome\n",
        "Sales\n,town\n0,city\n1,Rome\n", "town,n\nOslo,1\na;city;b,2\nRome,3\n",
        "town,n\ncity,2,\nRome,3,\n", "town\tn\na\tcity\tb\n", ",,town\n0,a,city\n",
        "id,,\n1,city,x\n", "city\nid;city\n1;Oslo\n", "city,\nid,city\n1,Oslo\n"}) {
    CAPTURE(text);
    CHECK(error_of<CsvError>([&] { return cities_in(text); }) ==
          Mentioning{"name a second column"});
  }
}

TEST_CASE("quotes, comments and short rows are options, which errors name", "[csv]") {
  const auto check = [](std::string_view text, const CsvFormat& format, const Pairs& expected,
                        const char* option) {
    CAPTURE(text);
    CHECK(pairs_in(text, format, "city", "amount") == expected);
    CHECK(refusal_of(text) == Mentioning{option});
  };
  check("# a\ncity,amount\n# a,\"b\nOslo #1,1\n\"a\n#b\",2\n# end", {.comment = '#'},
        {{"Oslo #1", 1}, {"a\n#b", 2}}, "CsvFormat::");
  check("city,amount\n# none\nOslo,1\n", {.comment = '#'}, {{"Oslo", 1}},
        "CsvFormat::comment to '#'");
  check("city\tamount\n\"Oslo\t1\n", {.quote = 0}, {{"\"Oslo", 1}}, "CsvFormat::quote");
  check("amount,city\n1\n2,Oslo\n", {.short_rows = true}, {{"", 1}, {"Oslo", 2}},
        "CsvFormat::short_rows");
  CHECK(pairs_in("'city','amount'\n'O''s, \"x',1\n", CsvFormat{.quote = '\''}, "city", "amount") ==
        Pairs{{"O's, \"x", 1}});
  CHECK(pairs_in("1\n2\n3;a\n", CsvFormat{.header = false, .short_rows = true}, 1, 0) ==
        Pairs{{"", 1}, {"", 2}, {"a", 3}});
  CHECK(pairs_in("# only\n", CsvFormat{.comment = '#'}, "city", "amount").empty());
  CHECK_THROWS_AS(pairs_in("", CsvFormat{.comment = '"'}, 0, 1), std::invalid_argument);
}

TEST_CASE("a row of nulls is a row if every column is optional", "[csv]") {
  using Row = std::tuple<std::optional<std::string>, std::optional<int>>;
  TextFiles files;
  const auto rows = from_csv<std::optional<std::string>, std::optional<int>>(
      files.add(",\na,b\n,\n\nx,1\r\n,"), "a", "b");
  CHECK(std::ranges::equal(rows, std::vector<Row>{{}, {"x", 1}, {}}));
}

TEST_CASE("columns go by position, with or without a header", "[csv]") {
  const CsvFormat bare{.header = false};
  const Pairs clean{{"a, b", 1}, {"c", 2}};
  CHECK(pairs_in("1|x|a, b|\n2|y|c|\n", bare, 2, 0) == clean);
  CHECK(pairs_in("\"a, b\";1\nc;2\n", bare, 0, 1) == clean);
  CHECK(pairs_in("name\tn\na, b\t1\nc\t2\n", 0, 1) == clean);
  CHECK(pairs_in("a;1,5\nb;2,5\n", bare, 0, 1) == Pairs{{"a", 1.5}, {"b", 2.5}});
  CHECK(pairs_in("1\n2\n", bare, 0, 0) == Pairs{{"1", 1}, {"2", 2}});
  CHECK(pairs_in("a|1,5\n", CsvFormat{.separator = '|', .header = false}, 0, 1) ==
        Pairs{{"a", 1.5}});
  CHECK(error_of<CsvError>([&] { return pairs_in("a|1,5\nb|2,5\n", bare, 0, 1); }) ==
        Mentioning{"set CsvFormat::separator"});
  CHECK(error_of<CsvError>([&] { return pairs_in("a,1\n", bare, 0, 2); }) ==
        Mentioning{"column '2': there is no such column"});
  CHECK(error_of<CsvError>([&] { return pairs_in("a,1\nb,x\n", bare, 0, 1); }) ==
        Mentioning{"line 2, column '1': 'x' is not a number"});
  CHECK_THROWS_AS(pairs_in("a,1\n", bare, "a", "b"), std::invalid_argument);
  CHECK_THROWS_AS(pairs_in("a,1\n", bare, -1, 0), std::invalid_argument);
  CHECK_THROWS_AS(pairs_in("a,1\n", CsvFormat{.separator = '"'}, 0, 1), std::invalid_argument);
}

TEST_CASE("a bad row or header is named with its cause", "[csv]") {
  const std::string start = "city,amount\r\n\"two\nlines\",1\r\n\r\nRome,2\r\n";
  CHECK(refusal_of(start + "Oslo,warm") == Mentioning{"line 6, column 'amount': 'warm' is not a"});
  CHECK(refusal_of(start + "Oslo,") == Mentioning{"line 6, column 'amount': '' is null"});
  CHECK(refusal_of(start + "Oslo\nx,1,2") ==
        Mentioning{"column 'amount': the row 'Oslo' has too few"});
  CHECK(refusal_of(start + "Oslo,1,5") == Mentioning{"too many fields: 3, where the file has 2"});
  CHECK(refusal_of(start + "Oslo,1,") == Mentioning{"too many fields"});
  CHECK(refusal_of("city,amount\na,1,\nb,2,\nc,3,4\n") == Mentioning{"extra one is '4'"});
  CHECK(refusal_of(start + "\"Oslo,1\nx,2\n") ==
        Mentioning{"line 6, column 'city': '\"Oslo,1?x,2"});
  CHECK(refusal_of(start + "\"Oslo,1\n\"x,2\n") == Mentioning{"text after its closing quote"});
  CHECK(refusal_of("Report\ncity;total\nOslo;1,5\n") ==
        Mentioning{"line 2, column 'amount': no header in the first 100 rows and 1 MiB has this "
                   "name; the columns are 'city', 'total'"});
  CHECK(refusal_of("city,amount,amount\n") == Mentioning{"more than once"});
  CHECK(refusal_of(std::string("\xff\xfe"
                               "c\0i\0",
                               6)) == Mentioning{"UTF-16"});
  CHECK(refusal_of(std::string("c\0i\0", 4)) == Mentioning{"UTF-16"});
  CHECK(refusal_of("\x1f\x8b\x08") == Mentioning{"gzip"});

  std::string titles;
  for (int i = 0; i < 99; ++i) titles += "title\n";
  CHECK(sales_in(titles + start).size() == 2);
  CHECK(refusal_of(titles + "title\n" + start) == Mentioning{"first 100 rows"});
}

TEST_CASE("numbers are read in every spelling that has one reading", "[csv]") {
  const CsvFormat semicolons{.separator = ';'};
  CHECK(cell<int>(" +007 ") == 7);
  CHECK(cell<int>("3.0") == 3);
  CHECK(cell<int>("-1.5e3") == -1500);
  CHECK(cell<int>("66,040,229") == 66040229);
  CHECK(cell<int>("1 234") == 1234);
  CHECK(cell<int>("1,234", {.decimal = '.'}) == 1234);
  CHECK(cell<int>("1.234", {.decimal = ','}) == 1234);
  CHECK(cell<std::int8_t>("-128") == -128);
  CHECK(cell<std::int64_t>("-9223372036854775808") == INT64_MIN);
  CHECK(cell<std::uint64_t>("18446744073709551615.0") == UINT64_MAX);
  CHECK(cell<std::int64_t>("12345678901234567") == 12345678901234567);
  CHECK(cell<double>("1.234,56") == 1234.56);
  CHECK(cell<double>("1,234.56") == 1234.56);
  CHECK(cell<double>("1.234.567") == 1234567);
  CHECK(cell<double>("1.234") == 1.234);
  CHECK(cell<int>("5,") + cell<int>("5.") == 10);
  CHECK(cell<double>("0,234") == 0.234);
  CHECK(cell<double>("1234,567", semicolons) == 1234.567);
  CHECK(cell<double>("1,234E+03") == 1234);
  CHECK(cell<double>("1,234", {.decimal = ','}) == 1.234);
  CHECK(cell<double>("-.5") == -0.5);
  CHECK(cell<double>("\xe2\x88\x92"
                     "7.5") == -7.5);
  CHECK(cell<double>("4.9406564584124654e-324") == 0x1p-1074);
  CHECK(cell<double>("9007199254740993.0000000000000000000001") == 0x1p53 + 2);
  CHECK(cell<double>("-Inf") == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(cell<double>("NaN")));
  CHECK(std::signbit(cell<double>("-0")));
  CHECK(cell<Decimal<2>>("-19.9").units == -1990);
  CHECK(cell<Decimal<2>>("1.234,500").units == 123450);
  CHECK(cell<Decimal<2>>("92233720368547758.07").units == INT64_MAX);
  for (const char* const text : {"TRUE", "1", "Yes", "y", "t"}) CHECK(cell<bool>(text));
  for (const char* const text : {"false", "0", "no", "N", "F"}) CHECK(!cell<bool>(text));

  for (const char* const null : {"", " ", "NA", "N/A", "#N/A", "NULL", "\\N", "-999"})
    CHECK(cell<std::optional<int>>(null, {.nulls = {"-999"}}) == std::nullopt);

  const Mentioning two_readings{
      "two readings, since its mark may be a decimal one or group "
      "thousands: set CsvFormat::decimal"};
  CHECK(fault<double>("1,234") == two_readings);
  CHECK(fault<int>("-1,000") == two_readings);
  CHECK(fault<int>("12.000") == two_readings);
  CHECK(fault<double>("1.234", semicolons) == two_readings);
  for (const char* const text :
       {"-", ".", "1.2.3", "12,34,567", "1e", "0x10", "1 2", "--1", "1,23.4", "5%", "$5"})
    CHECK(fault<double>(text) == Mentioning{"is not a number"});
  CHECK(fault<double>("1,5", {.decimal = '.'}) == Mentioning{"is not a number"});
  CHECK(fault<double>("1.50000000", {.decimal = ','}) == Mentioning{"is not a number"});
  const Mentioning out_of_range{"out of the range"};
  CHECK(fault<std::int8_t>("128") == out_of_range);
  CHECK(fault<std::int64_t>("9223372036854775808") == out_of_range);
  CHECK(fault<std::int64_t>("1x23372036854775808") == Mentioning{"is not a number"});
  CHECK(fault<std::uint64_t>("-1") == out_of_range);
  CHECK(fault<std::uint64_t>("18446744073709551616") == out_of_range);
  CHECK(fault<int>("1e99999999999999999999") == out_of_range);
  CHECK(fault<double>("1.00000000e999") == out_of_range);
  CHECK(fault<double>("1e-999") == out_of_range);
  CHECK(fault<Decimal<2>>("92233720368547758.08") == out_of_range);
  CHECK(fault<Decimal<18>>("19") == out_of_range);
  CHECK(fault<int>("3.5") == Mentioning{"not a whole number"});
  CHECK(fault<Decimal<2>>("0.125") == Mentioning{"more digits after the point"});
  CHECK(fault<bool>("2") == Mentioning{"not true or false"});
}

#ifdef MAPSIDE_AVX2
TEST_CASE("numbers that are read four at a time are those that are read singly", "[csv]") {
  namespace csv = mapside::detail::csv;
  if (!csv::Avx2Search::available()) return;
  std::mt19937 random(8);
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text(64, '1');
    for (char& byte : text) byte = "01234567890123456789..--/:\xb1"[random() % 27];
    const std::uint32_t bounds[] = {31, 32 + static_cast<std::uint32_t>(random() % 10)};
    const csv::FieldCursor four_times{text.data(), bounds, 0, bounds + 1, 0};
    csv::TinyNumber tiny[4];
    Decimal<8> together;
    Decimal<8> singly;
    const bool read = csv::read_tiny_numbers(four_times, 4, {'.', 1 << 3}, tiny) == 4;
    if (read)
      mapside::detail::store_short({tiny[3].digits, tiny[3].scale}, 8, tiny[3].negative, together);
    const std::string_view field = four_times.field();
    if (read != (field.size() <= 8 &&
                 mapside::detail::read_short_number(field, {'.', 1 << 3}, singly)) ||
        (read && together != singly))
      FAIL(field);
    accepted += read ? 1 : 0;
  }
  CHECK(accepted > 5000);
}
#endif

TEST_CASE("floats are rounded as strtod rounds them", "[csv]") {
  std::mt19937_64 random(3);
  std::vector<std::string> numbers(4000);
  std::string text = "x\n";
  for (std::string& number : numbers) {
    const bool tiny = &number < &numbers[1000];
    number = std::to_string(tiny ? random() % 1000000 : random() >> random() % 64);
    number.insert(random() % (number.size() + 1), ".");
    if (random() % 2 == 0) number.insert(0, "-");
    if (!tiny && random() % 8 == 0)
      number += 'e' + std::to_string(static_cast<int>(random() % 30) - 15);
    text += number + '\n';
  }
  TextFiles files;
  std::size_t at = 0;
  for (const auto& [wide, narrow] : from_csv<double, float>(files.add(text), "x", "x")) {
    const char* const number = numbers[at++].c_str();
    if (wide != std::strtod(number, nullptr) || narrow != std::strtof(number, nullptr))
      FAIL(number);
  }
  CHECK(at == numbers.size());
}

// Spaces around a field keep it from the quick paths.
template <class T>
void check_quick_path(const std::vector<std::string>& samples) {
  std::string quick;
  std::string slow;
  for (const std::string& sample : samples) {
    for (std::size_t at = 0; at < sample.size(); ++at) {
      for (const char byte : std::string_view("0123469-:,./ TEe\x05\xb0")) {
        const std::string field = std::string(sample).replace(at, 1, 1, byte);
        quick += field + "|\n";
        slow += ' ' + field + " |\n";
      }
    }
  }
  const auto read = [](const std::string& text) {
    TextFiles files;
    std::vector<std::uint64_t> bad_lines;
    const CsvFormat format{
        .separator = '|', .header = false, .on_bad_row = [&](const CsvError& error) {
          bad_lines.push_back(error.line());
        }};
    const auto rows = from_csv<T>(files.add(text), format, 0);
    const std::vector<std::tuple<T>> values(rows.begin(), rows.end());
    CHECK((!values.empty() && !bad_lines.empty()));
    return std::pair(values, bad_lines);
  };
  CHECK((read(quick) == read(slow)));
}

TEST_CASE("the quick paths accept just what the general ones do", "[csv]") {
  check_quick_path<sys_days>({"2024-02-29", "1999-12-31"});
  check_quick_path<sys_time<milliseconds>>({"2024-02-29T23:50:50.25Z", "1960-01-01 00:00:00+0130"});
  check_quick_path<bool>({"true", "FALSE", "1"});
}

TEST_CASE("dates and times are read exactly, or refused", "[csv]") {
  using mapside::DateOrder;
  constexpr sys_days day = 2024y / March / 4;
  for (const char* const text :
       {"2024-03-04", "2024/3/4", "20240304", "2024-03-04 00:00:00", "Mar 4 2024",
        "March 4th, 2024", "mar. 04, 2024", "4 March 2024", "04-MAR-2024", "04Mar2024",
        "4. March 2024", "2024-Mar-04", "Monday, March 4, 2024", "Mon 4 Mar 2024", "Mar/4/2024",
        "4-Mar-24", "2024-03-04 12:00 AM"}) {
    CAPTURE(text);
    CHECK(cell<sys_days>(text, {.first_year = 1950}) == day);
  }
  for (const char* const text :
       {"2024-03-04 5:30 PM", "2024-03-04 05:30:00p.m.", "20240304T173000Z", "20240304T1830+0100",
        "20240304173000", "Mar 4, 2024 at 5:30\xe2\x80\xafPM", "Mar 4, 2024, 5:30 pm",
        "Mar  4 2024  5:30PM", "Mon, 04 Mar 2024 17:30:00 GMT", "Mon Mar  4 17:30:00 2024",
        "Mon Mar 04 17:30:00 +0000 2024", "Mon Mar 4 17:30:00 UTC 2024",
        "04/Mar/2024:10:30:00 -0700", "Mon Mar 04 2024 18:30:00 GMT+0100",
        "2024-03-04 12:30 PM -05"}) {
    CAPTURE(text);
    CHECK(cell<sys_seconds>(text) == day + 17h + 30min);
  }
  CHECK(cell<sys_seconds>("Sept 4 2024 5 PM") == sys_days(2024y / 9 / 4) + 17h);
  CHECK(cell<year_month_day>("7/24/14", {.first_year = 1915}) == 2014y / July / 24);
  CHECK(cell<year_month_day>("7/24/14", {.first_year = 1914}) == 1914y / July / 24);
  CHECK(cell<sys_days>("04.03.2024", {.dates = DateOrder::day_first}) == day);
  CHECK(cell<sys_days>("3/4/2024", {.dates = DateOrder::month_first}) == day);
  CHECK(cell<year_month_day>("25/12/1969") == 1969y / December / 25);
  CHECK(cell<year_month_day>("12/25/1969") == 1969y / December / 25);
  CHECK(cell<year_month_day>("03/03/2024") == 2024y / March / 3);
  CHECK(cell<sys_seconds>("2024-03-04") == day);
  CHECK(cell<sys_seconds>("2024-03-04 17:30") == day + 17h + 30min);
  CHECK(cell<sys_seconds>("2024-03-04T17:30:05.000-0130") == day + 19h + 5s);
  CHECK(cell<sys_seconds>("2024-03-04T00:30:00+01:00") == day - 30min);
  CHECK(cell<sys_time<nanoseconds>>("1969-12-31T23:59:59.25Z").time_since_epoch() == -750ms);
  CHECK(cell<sys_time<nanoseconds>>("1677-09-21T00:12:43.145224192") ==
        sys_time<nanoseconds>::min());

  CHECK(fault<sys_days>("03/04/2024") == Mentioning{"two readings: set CsvFormat::dates"});
  CHECK(fault<sys_days>("03/04/24") == Mentioning{"CsvFormat::first_year"});
  for (const char* const text : {"1709573400", "1709573400123", "1709573400.5", "45355", "-1"})
    CHECK(fault<sys_seconds>(text) == Mentioning{"such as seconds since 1970"});
  CHECK(fault<sys_days>("Tue Mar 4 2024") == Mentioning{"another day of the week"});
  CHECK(fault<sys_days>("Feb 30 2024") == Mentioning{"does not exist"});
  CHECK(fault<sys_seconds>("2024-03-04 10:00 EST") == Mentioning{"time zone"});
  CHECK(fault<sys_days>("2023-02-29") == Mentioning{"does not exist"});
  CHECK(fault<sys_days>("25/12/2024", {.dates = DateOrder::month_first}) ==
        Mentioning{"not exist"});
  CHECK(fault<sys_days>("2024-03-04 10:00") == Mentioning{"more precise"});
  CHECK(fault<sys_seconds>("2024-03-04T10:00:00.5") == Mentioning{"more precise"});
  CHECK(fault<sys_time<nanoseconds>>("2024-03-04T10:00:00.0000000001") ==
        Mentioning{"more precise"});
  CHECK(fault<sys_time<nanoseconds>>("2263-01-01") == Mentioning{"out of the range"});
  CHECK(fault<sys_time<nanoseconds>>("9999-01-01") == Mentioning{"out of the range"});
  for (const char* const text :
       {"2024-03-x4", "2024-03-04T24:00", "2024-03-04T10", "2024-03-045", "2024-03-04 13:00 PM",
        "2024,03,04", "today", "Mar 2024", "Mar 4", "Ma 4 2024", "2024-03"})
    CHECK(fault<sys_seconds>(text) == Mentioning{"is not a date or time"});
}

struct Sale {
  std::string_view city;
  Decimal<2> amount;
  sys_days day;
};

TEST_CASE("workers read files whose columns differ, and throw the first error", "[csv]") {
  std::string first = "city,amount,day\n";
  std::string second = "day;note;amount;city\n";
  std::map<std::string, std::int64_t> expected;
  for (int i = 0; i < 20000; ++i) {
    const std::string city = "a city with a long name " + std::to_string(i % 50);
    first += city + ',' + std::to_string(i) + ",2024-03-04\n";
    second += "2024-03-05;\"x\n2024-03-05;;9;fake\n\";0,07;" + city + '\n';
    expected[city] += 100 * i + 7;
  }
  TextFiles files;
  const auto totals_of = [](const auto& paths, std::size_t threads, const CsvFormat& format = {}) {
    const auto sales = from_csv<Sale>(paths, format, "city", "amount", "day");
    namespace agg = mapside::agg;
    const auto cents = [](const Sale& sale) { return sale.amount.units; };
    const auto totals = mapside::aggregate_by_key(mapside::keyed(sales, &Sale::city),
                                                  agg::sum(cents), {.threads = threads});
    return std::map<std::string, std::int64_t>(totals.begin(), totals.end());
  };
  CHECK((totals_of(std::vector{files.add(first), files.add(second)}, 3) == expected));

  std::string faults;
  for (int i = 0; i < 9000; ++i) faults += "Oslo,much,2024-03-04\n";
  const std::vector paths{files.add(first + faults), files.add(second + "\"open\n")};
  for (const std::size_t threads : {1U, 2U, 7U}) {
    try {
      totals_of(paths, threads);
      FAIL("nothing was thrown");
    } catch (const CsvError& error) {
      CHECK(std::tuple(error.path(), error.line(), error.column()) ==
            std::tuple(paths[0], 20002U, "amount"));
    }
  }
  std::uint64_t lines = 0;
  CHECK((totals_of(paths, 3, {.on_bad_row = [&](const CsvError& e) { lines += e.line(); }}) ==
         expected));
  CHECK(lines == 9000 * (20002 + 29001) / 2 + 60002);
  CHECK(std::get<0>(*from_csv<int>({files.add("n\n"), files.add("n\n7\n")}, "n").begin()) == 7);
}

TEST_CASE("an operation can be cancelled while every row is skipped", "[csv]") {
  std::string text = "city,visitor\n";
  for (int i = 0; i < 20000; ++i) text += "none,ada\n";
  TextFiles files;
  std::atomic<bool> stop = false;
  int skipped = 0;
  const CsvFormat skipping{.on_bad_row = [&](const CsvError& error) {
    stop = ++skipped >= 10 && error.column() == "city";
  }};
  const auto rows = from_csv<int, std::string_view>(files.add(text), skipping, "city", "visitor");
  const auto check = [&](const auto& input) {
    stop = false;
    skipped = 0;
    CHECK_THROWS_AS(mapside::count_by_key(input, mapside::InMemory{.threads = 1, .cancel = &stop}),
                    mapside::Cancelled);
    CHECK(skipped < 1000);
  };
  check(rows);
  check(mapside::filtered(rows, [](const auto& /*row*/) { return true; }));
}

TEST_CASE("CSV rows are records for other operations and places", "[csv]") {
  std::string text = "city,visitor\n";
  for (int i = 0; i < 60000; ++i)
    text += std::to_string(i % 7) + ",the visitor " + std::to_string(i) + '\n';
  TextFiles files;
  const auto rows = from_csv<int, std::string_view>(files.add(text), "city", "visitor");

  const auto groups = mapside::group_by_key(
      mapside::concat(rows, rows), mapside::OnDisk{.memory_limit = 1 << 20, .directory = "."});
  CHECK(groups.stats().spilled_bytes != 0);
  int in_place = 0;
  for (const auto& [city, visitors] : groups) {
    int number = city;
    for (const std::string& visitor : visitors) {
      in_place += visitor == "the visitor " + std::to_string(number) ? 1 : 0;
      number = number + 7 < 60000 ? number + 7 : city;
    }
  }
  CHECK(in_place == 120000);

  std::atomic<bool> cancel = false;
  std::size_t blocks = 0;
  const auto stop = [&](const mapside::Progress& progress) {
    blocks = progress.total;
    cancel = true;
  };
  CHECK_THROWS_AS(mapside::count_by_key(rows, {.cancel = &cancel, .progress = stop}),
                  mapside::Cancelled);
  CHECK(blocks == text.size() / 65536 + 1);
}

TEST_CASE("in a concat, the error is the earlier part's", "[csv]") {
  std::string text = "k,v\n";
  for (int i = 0; i < 30000; ++i) text += "1,abcdefgh\n";
  TextFiles files;
  const auto early = from_csv<int, std::string_view>(files.add(text + "early,x\n"), "k", "v");
  const auto late = from_csv<int, std::string_view>(files.add("k,v\nlate,x\n"), "k", "v");
  for (const std::size_t threads : {1U, 2U, 4U, 8U}) {
    CHECK(error_of<CsvError>([&] {
            return mapside::count_by_key(mapside::concat(early, late), {.threads = threads});
          }) == Mentioning{"'early'"});
  }
}

#ifndef _WIN32
TEST_CASE("to_csv does not open a pipe again after its header was refused", "[csv]") {
  const ScratchDirectory scratch;
  const auto pipe = scratch.path() / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  std::thread writer([&] { std::ofstream(pipe) << "a,b\n1,2\n"; });
  const auto rows = from_csv<int, std::string_view>(pipe, "k", "v");
  const std::string error =
      error_of<CsvError>([&] { mapside::to_csv(rows, {"k", "v"}, scratch.path() / "out"); });
  writer.join();
  CHECK(error == Mentioning{"the columns are 'a', 'b'"});
}

TEST_CASE("a loop gets a pipe's rows as they come", "[csv]") {
  const ScratchDirectory scratch;
  const auto pipe = scratch.path() / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  std::atomic<std::size_t> seen = 0;
  std::thread writer([&] {
    std::ofstream out(pipe);
    out << "city,amount\n";
    for (std::size_t row = 0; row < 3; ++row) {
      out << "Oslo," << row << std::endl;
      while (seen == row) std::this_thread::yield();
    }
  });
  double sum = 0;
  for (const auto& [city, amount] : from_csv<std::string, double>(pipe, "city", "amount")) {
    sum += amount;
    ++seen;
  }
  writer.join();
  CHECK(sum == 3);
}
#endif

}  // namespace csv_reading_test
