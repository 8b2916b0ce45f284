// Follows a web server's log: tail -F access.log | follow_log [GRACE_SECONDS]
//
// Prints each route's requests, share of 5xx errors and 99th percentile of response time for a
// minute (UTC), once the log is GRACE_SECONDS (default 5) past it. Lines that come later still get
// rows of their own, marked "late". Each line ends in its seconds, like nginx's $request_time.
#include <future>
#include <iomanip>
#include <map>
#include <mapside/live.hpp>
#include <mutex>
#include <sstream>

#include "support/program.hpp"
#include "support/request.hpp"

namespace {

namespace agg = mapside::agg;
using namespace std::chrono;

using Minute = sys_time<minutes>;
using Key = std::pair<Minute, std::string>;

struct Response {
  int status;
  double seconds;
};

// The point tells the time from a count of bytes, with which a plain log's lines end.
double seconds_at_end(std::string_view line) {
  std::istringstream field{std::string(line.substr(line.rfind(' ') + 1))};
  double value = 0;
  if (field.str().find('.') == std::string::npos || !(field >> value) || !field.eof() || value < 0)
    throw MalformedLine(line, "a response time such as 0.012 at the end");
  return value;
}

void print_minute(Minute minute) {
  const year_month_day date(floor<days>(minute));
  const hh_mm_ss time(minute - sys_days(date));
  std::cout << std::setfill('0') << int{date.year()} << '-' << std::setw(2)
            << unsigned{date.month()} << '-' << std::setw(2) << unsigned{date.day()} << ' '
            << std::setw(2) << time.hours().count() << ':' << std::setw(2)
            << time.minutes().count();
}

void follow_log(const Arguments& arguments) {
  const std::uint64_t grace = arguments.empty() ? 5 : parse_count(arguments[0]);
  if (arguments.size() > 1 || grace > 86400)
    throw std::invalid_argument("usage: follow_log [GRACE_SECONDS], at most 86400");

  auto stats = mapside::live<Key, Response>(agg::all(
      agg::count(), agg::mean([](Response response) { return response.status >= 500 ? 1 : 0; }),
      agg::approx_quantile(0.99, &Response::seconds)));

  std::mutex mutex;  // For the output, and for the next three. `stats` needs none.
  sys_seconds newest;
  steady_clock::time_point newest_arrived = steady_clock::now();
  Minute first_open;

  const auto close_before = [&](Minute end) {
    if (end <= first_open) return;
    const auto closed = stats.take([&](const Key& key) { return key.first < end; });
    for (const auto& [key, answers] : closed.to<std::map>()) {
      const auto [requests, error_rate, p99] = answers;
      print_minute(key.first);
      std::cout << '\t' << key.second << '\t' << requests << '\t' << 100 * error_rate << '\t'
                << 1000 * p99 << (key.first < first_open ? "\tlate\n" : "\n");
    }
    std::cout.flush();
    first_open = end;
  };

  // The log's clock runs on from its newest line, so that a quiet log's minutes close too.
  const auto close_due = [&] {
    const auto quiet = floor<seconds>(steady_clock::now() - newest_arrived);
    close_before(floor<minutes>(newest + quiet - seconds(grace)));
  };

  std::cin.tie(nullptr);
  std::cout << std::fixed << std::setprecision(2) << "minute\troute\trequests\terror %\tp99 ms\n"
            << std::flush;
  std::uint64_t skipped = 0;
  auto reading = std::async(std::launch::async, [&] {
    std::uint64_t number = 0;
    for (std::string line; ++number, std::getline(std::cin, line);) {
      try {
        const auto request = parse_request(line);
        if (!request) continue;
        stats.add(std::pair(floor<minutes>(request->time), std::string_view(request->page)),
                  {request->status, seconds_at_end(trimmed(line))});
        if (request->time <= newest) continue;  // No other thread writes it.
        const std::lock_guard lock(mutex);
        newest = request->time;
        newest_arrived = steady_clock::now();
        close_due();
      } catch (const MalformedLine& error) {
        const std::lock_guard lock(mutex);
        std::cerr << "line " << number << ": " << error.what() << '\n';
        ++skipped;
      }
    }
  });
  while (reading.wait_for(200ms) == std::future_status::timeout) {
    const std::lock_guard lock(mutex);
    close_due();
  }
  close_before((Minute::max)());
  reading.get();
  if (std::cin.bad()) throw std::runtime_error("cannot read standard input");
  if (skipped != 0) throw std::runtime_error("lines skipped: " + std::to_string(skipped));
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, follow_log); }
