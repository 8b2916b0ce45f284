// Every operation keeps to its stated peak, stops when it is cancelled, and tells how far it is.
#include <malloc.h>

#include <fstream>
#include <mapside/csv.hpp>
#include <mapside/lines.hpp>

#include "support/catch.hpp"
#include "support/every_operation.hpp"
#include "support/resident_memory.hpp"
#include "support/text_files.hpp"

namespace bounds_tests {

using every_operation::Trial;
using mapside::Progress;

// How far the process's peak rises during the call.
std::size_t peak_of(const std::function<void()>& call) {
  malloc_trim(0);
  REQUIRE(std::ofstream("/proc/self/clear_refs") << "5" << std::flush);
  const std::size_t before = status_bytes("VmRSS:");
  call();
  return status_bytes("VmHWM:") - before;
}

bool is_last_of_phase(const Progress& report) {
  return report.done == report.total && report.done != 0;
}

void check_peak_and_progress(const every_operation::Operation& operation) {
  std::vector<Progress> reports;
  Trial trial{.records = 4'000'000};
  trial.place.progress = [&](const Progress& report) { reports.push_back(report); };
  std::size_t rows = 0;
  const std::size_t peak = peak_of([&] { rows = operation.run(trial); });

  const auto records = static_cast<double>(trial.records);
  CHECK(rows == static_cast<std::size_t>(operation.rows * records));
  // The manual allows more beside the records, which at this size would hide a second copy.
  const std::size_t beside =
      (operation.name.find("disk") != std::string::npos ? 16 : 40) * mebibyte;
  CHECK(peak <= static_cast<std::size_t>(operation.bytes * records) + beside);
  REQUIRE(!reports.empty());
  CHECK(is_last_of_phase(reports.back()));
  CHECK(std::ranges::any_of(
      reports, [](const Progress& at) { return at.done != 0 && at.done != at.total; }));
  CHECK(std::ranges::all_of(
      reports, [](const Progress& at) { return at.total == 0 || at.done <= at.total; }));
}

void check_cancelling(const every_operation::Operation& operation) {
  std::atomic<bool> stop = false;
  std::atomic<std::size_t> read_since = 0;
  Trial trial{.records = 400'000};
  trial.place.cancel = &stop;
  trial.on_read = [&](std::uint64_t index) {
    if (index >= 1000 && ++read_since == 1) stop = true;
  };
  CHECK_THROWS_AS(operation.run(trial), mapside::Cancelled);
  CHECK(read_since < 20'000);

  // Each phase in turn is cancelled at its first report, and must not reach its last.
  trial.on_read = {};
  trial.place.threads = 1;
  for (std::size_t target = 0; stop; ++target) {
    std::size_t phase = 0;
    stop = false;
    trial.place.progress = [&](const Progress& report) {
      CHECK(!stop);
      if (is_last_of_phase(report)) {
        ++phase;
      } else if (phase == target) {
        stop = true;
      }
    };
    const std::string error = error_of<mapside::Cancelled>([&] { operation.run(trial); });
    CHECK((error == mapside::Cancelled().what()) == stop);
  }
}

TEST_CASE("every operation keeps its bound, its cancel flag and its progress", "[operations]") {
  for (const auto& operation : every_operation::all()) {
    CAPTURE(operation.name);
    check_peak_and_progress(operation);
    check_cancelling(operation);
  }
}

TEST_CASE("files keep to a limit, however many or long their rows", "[files]") {
  TextFiles files;
  const mapside::OnDisk place{.memory_limit = 16 * mebibyte, .directory = ".", .threads = 2};
  const auto keys_in = [&](const std::vector<std::string>& paths) {
    return mapside::count_by_key(mapside::from_csv<std::string_view, int>(paths, "k", "v"), place)
        .size();
  };

  std::vector<std::string> wide;
  for (int file = 0; file < 4000; ++file) {
    std::string header = "k,v";
    for (int column = 0; column < 200; ++column) header += ",c" + std::to_string(file + column);
    wide.push_back(
        files.add(header + '\n' + std::to_string(file) + ",1" + std::string(200, ',') + '\n'));
  }
  CHECK(peak_of([&] { CHECK(keys_in(wide) == wide.size()); }) < 8 * mebibyte);

  const auto with_fields_of = [&](std::size_t bytes) {
    std::string text = "k,v,w\n";
    for (int row = 0; row < 6; ++row) text += "a,1,\"\"\"" + std::string(bytes, 'x') + "\"\n";
    return files.add(text);
  };
  const std::string longest = with_fields_of(3 * mebibyte / 2 - 100);
  const std::string too_long = with_fields_of(15 * mebibyte);
  const Mentioning refusal{"raise the memory limit, or use fewer threads"};
  CHECK(peak_of([&] {
          CHECK(keys_in({longest}) == 1);
          CHECK(error_of<mapside::CsvError>([&] { keys_in({too_long}); }) == refusal);
          CHECK(error_of<std::length_error>([&] {
                  static_cast<void>(mapside::distinct(mapside::lines(too_long), place));
                }) == refusal);
        }) < 36 * mebibyte);
}

TEST_CASE("a broadcast table of the smallest rows keeps its bound when a key repeats", "[table]") {
  constexpr int rows = 7'400'000;  // Just too many for an index of half the size.
  for (const int stride : {2, 100}) {
    const auto table = std::views::iota(0, rows) | std::views::transform([stride](int row) {
                         return std::pair(std::max(row, 1) * stride, row);
                       });
    const std::vector one{std::pair(stride, 0)};
    CHECK(peak_of([&] { CHECK(mapside::join(one, mapside::broadcast(table)).size() == 2); }) <
          std::size_t{3} * 8 * rows + 8 * mebibyte);
  }
}

TEST_CASE("to_csv holds little, also if its rows suddenly grow", "[printing]") {
  const std::string long_text(20'000, 'x');
  const auto rows =
      std::views::iota(0, 60'000) | std::views::transform([&](int row) {
        return std::string_view(long_text).substr(0, row < 40'000 ? 1 : long_text.size());
      });
  CHECK(peak_of([&] { mapside::to_csv(rows, {"text"}, "/dev/null", {.threads = 4}); }) <
        16 * mebibyte);
}

}  // namespace bounds_tests
