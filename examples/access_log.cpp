// Answers five questions from a web server's access logs, as tab-separated tables. Days are in UTC.
// Rotated logs may be compressed, and a directory stands for its files. tests/access_log.py asks
// the same in SQL.
#include <map>
#include <mapside/compressed.hpp>
#include <mapside/mapside.hpp>

#include "support/program.hpp"
#include "support/request.hpp"

namespace {

namespace agg = mapside::agg;
using namespace std::chrono_literals;
using mapside::aggregate_by_key;
using mapside::keyed;

// Rows (client, request).
using Log = mapside::Partitioned<std::string, Request, mapside::HashPartitioner>;

// Parses once, on all threads, since a pipe could not be read again for each question.
Log read_log(const Arguments& files) {
  const auto requests = mapside::emit_from<std::string, Request>(
      mapside::lines(mapside::decompressed(files)), [](std::string_view line, auto& emit) {
        if (const auto request = parse_request(line)) emit(request->client, *request);
      });
  return naming_malformed_lines(
      files, parse_request, [&] { return mapside::partition_by(requests); },
      [](const std::string& path) { return mapside::decompressed(path); });
}

template <class... Cells>
void print_row(const Cells&... cells) {
  const char* separator = "";
  ((std::cout << std::exchange(separator, "\t") << cells), ...);
  std::cout << '\n';
}

std::string date_of(std::chrono::sys_days day) {
  const std::chrono::year_month_day date(day);
  const auto two_digits = [](unsigned number) {
    return (number < 10 ? "-0" : "-") + std::to_string(number);
  };
  return std::to_string(int{date.year()}) + two_digits(unsigned{date.month()}) +
         two_digits(unsigned{date.day()});
}

void traffic_by_day(const Log& log) {
  struct Traffic {
    std::size_t requests, clients, errors;
    std::optional<std::int64_t> bytes;
  };
  const auto day_of = [](const Request& request) {
    return std::chrono::floor<std::chrono::days>(request.time);
  };
  const auto failed = [](const Request& request) { return request.status >= 400; };
  const auto days = aggregate_by_key(
      keyed(std::views::values(log), day_of),
      agg::into<Traffic>(agg::count(), agg::distinct_count(&Request::client),
                         agg::where(failed, agg::count()), agg::sum(&Request::bytes)));

  print_row("day", "requests", "clients", "errors", "bytes");
  for (const auto& [day, traffic] : days.to<std::map>())
    print_row(date_of(day), traffic.requests, traffic.clients, traffic.errors,
              traffic.bytes.value_or(0));
}

void busiest_pages(const Log& log) {
  // With the page in the value, equal counts come out in a fixed order.
  const auto pages = mapside::count_by_key(keyed(std::views::values(log), &Request::page))
                         .map_values([](const std::string& page, std::size_t requests) {
                           return std::pair(requests, page);
                         });
  print_row("\nbusiest page", "requests");
  for (const auto& [page, rank] : mapside::top_by_value(pages, 10)) print_row(page, rank.first);
}

void repeated_errors(const Log& log) {
  const auto errors =
      mapside::count_by_key(
          keyed(std::views::values(log), mapside::members(&Request::status, &Request::page)))
          .filter([](const auto& key, std::size_t requests) {
            return std::get<0>(key) >= 400 && requests >= 3;
          });
  print_row("\nstatus", "failing page", "requests");
  for (const auto& [key, requests] : errors.to<std::map>())
    print_row(std::get<0>(key), std::get<1>(key), requests);
}

void outcomes(const Log& log) {
  const std::map<int, std::string> names{{1, "informational"},
                                         {2, "success"},
                                         {3, "redirection"},
                                         {4, "client error"},
                                         {5, "server error"}};
  const auto class_of = [](const Request& request) { return request.status / 100; };
  const auto named = mapside::left_outer_join(
      keyed(std::views::values(log), class_of, &Request::status), mapside::broadcast(names));
  const auto name_of = [](const auto& row) { return row.second.second.value_or("other"); };
  print_row("\noutcome", "requests");
  for (const auto& [name, requests] : mapside::count_by_key(keyed(named, name_of)).to<std::map>())
    print_row(name, requests);
}

// A visit ends after half an hour without a request.
void visits(const Log& log) {
  const auto count_visits = [](const std::string& client, const auto& answers) {
    const auto& [times, last_page] = answers;
    std::size_t count = 1;
    for (std::size_t i = 1; i < times.size(); ++i)
      count += times[i] - times[i - 1] > 30min ? 1U : 0U;
    return std::tuple(count, client, last_page);
  };
  const auto clients =
      aggregate_by_key(log, agg::all(agg::sorted_by(&Request::time, &Request::time),
                                     agg::max_by(&Request::time, &Request::page)))
          .map_values(count_visits);
  print_row("\nfrequent visitor", "visits", "last page");
  for (const auto& [client, summary] : mapside::top_by_value(clients, 10))
    print_row(client, std::get<0>(summary), std::get<2>(summary));
}

void access_log(const Arguments& arguments) {
  if (arguments.empty()) throw std::invalid_argument("usage: access_log FILE...");
  Arguments files;
  for (const std::string& argument : arguments)
    std::ranges::copy(mapside::files_matching(argument), std::back_inserter(files));
  const Log log = read_log(files);
  for (const auto answer : {traffic_by_day, busiest_pages, repeated_errors, outcomes, visits})
    answer(log);
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, access_log); }
