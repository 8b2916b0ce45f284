#include <filesystem>
#include <fstream>
#include <mapside/by_key.hpp>
#include <mapside/lines.hpp>
#include <random>
#include <thread>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#endif

namespace {

using LineList = std::vector<std::string>;

std::filesystem::path write_text(const ScratchDirectory& scratch, const char* name,
                                 const std::string& text) {
  std::ofstream(scratch.path() / name, std::ios::binary) << text;
  return scratch.path() / name;
}

// Mostly short lines, some empty, and a few that span several blocks.
LineList random_lines(unsigned seed, std::size_t count) {
  std::mt19937 random(seed);
  LineList lines;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t length = random() % 1500 == 0 ? random() % 200000 : random() % 60;
    lines.push_back(length == 0 ? "" : std::to_string(i) + std::string(length, 'x'));
  }
  lines.emplace_back("last");
  return lines;
}

std::string text_with(const LineList& lines, const char* ending) {
  std::string text;
  for (const std::string& line : lines) text.append(line).append(ending);
  return text;
}

LineList iterated(const mapside::detail::Lines<>& lines) { return {lines.begin(), lines.end()}; }

LineList read_by_workers(const mapside::detail::Lines<>& lines, std::size_t slices = 0) {
  const auto groups =
      mapside::group_by_key(mapside::keyed(lines, [](std::string_view /*line*/) { return 0; }),
                            {.threads = 3, .slices = slices});
  if (groups.empty()) return {};
  return {groups.begin()->second.begin(), groups.begin()->second.end()};
}

}  // namespace

static_assert(std::ranges::input_range<const mapside::detail::Lines<>>);

TEST_CASE("line endings and a byte order mark do not change the lines", "[lines]") {
  const ScratchDirectory scratch;
  const LineList expected = random_lines(1, 8000);
  const char* const ending = GENERATE("\n", "\r\n", "\r");
  std::string text = text_with(expected, ending);
  if (GENERATE(false, true)) {
    text.insert(0, "\xef\xbb\xbf");
    text.resize(text.size() - std::strlen(ending));
  }
  const auto lines = mapside::lines(write_text(scratch, "text", text));
  CHECK((iterated(lines) == expected));
  CHECK((read_by_workers(lines) == expected));
  CHECK((read_by_workers(lines, 13) == expected));
}

TEST_CASE("wherever files are cut, each line is in one part", "[lines]") {
  const ScratchDirectory scratch;
  const auto lines = mapside::lines(
      {write_text(scratch, "a", "\xef\xbb\xbfone\r\n\r\n\ntwo\rtoo\nthree"),
       write_text(scratch, "b", ""), write_text(scratch, "c", "\xef\xbb\xbf"),
       write_text(scratch, "d", "\n\xef\xbb\xbfsix\r\n"), write_text(scratch, "e", "mac\r\rend")});
  const LineList expected{"one", "", "",   "two\rtoo", "three", "", "\xef\xbb\xbfsix",
                          "mac", "", "end"};
  for (std::size_t parts = 1; parts <= 55; ++parts) {
    LineList by_iterator;
    LineList by_workers;
    for (std::size_t part = 0; part < parts; ++part) {
      const auto portion = lines.mapside_portion({part, parts});
      std::ranges::move(iterated(portion), std::back_inserter(by_iterator));
      std::ranges::move(read_by_workers(portion), std::back_inserter(by_workers));
    }
    REQUIRE(by_iterator == expected);
    REQUIRE(by_workers == expected);
  }
  CHECK(iterated(mapside::lines(std::filesystem::directory_iterator(scratch.path()))).size() == 10);
  CHECK(read_by_workers(mapside::lines(LineList())).empty());
}

TEST_CASE("a file that cannot be read is named", "[lines]") {
  const ScratchDirectory scratch;
  const auto good = write_text(scratch, "good", "a\n");
  const auto absent = mapside::lines({good, "no-such-file"});
  CHECK(error_of<std::system_error>([&] { return read_by_workers(absent); }) ==
        Mentioning{"'no-such-file'"});
  CHECK(error_of<std::system_error>([&] { return iterated(absent); }) ==
        Mentioning{"'no-such-file'"});
  CHECK(error_of<std::system_error>([] { return iterated(mapside::lines(".")); }) ==
        Mentioning{"'.'"});

  const auto two = mapside::lines({good, write_text(scratch, "later", "b\nc\n")});
  auto at = two.begin();
  write_text(scratch, "later", "b");
  CHECK(error_of([&] { return *++ ++at; }) == Mentioning{"later' shrank"});
}

TEST_CASE("LF after a MiB of lines that end in CR is an error", "[lines]") {
  const ScratchDirectory scratch;
  const auto path =
      write_text(scratch, "mixed", text_with(LineList(30000, std::string(40, 'x')), "\r") + "a\nb");
  CHECK(error_of([&] { return read_by_workers(mapside::lines(path)); }) ==
        Mentioning{"one kind of line ending"});
}

TEST_CASE("a listed file may grow, but not be written anew", "[lines]") {
  const ScratchDirectory scratch;
  const auto later = write_text(scratch, "later", "old 100\n");
  const auto two = mapside::lines({write_text(scratch, "first", "a\n"), later});

  auto at = two.begin();
  std::ofstream(later, std::ios::app) << "more\n";
  CHECK(LineList(at, two.end()) == LineList{"a", "old 100"});

  at = two.begin();
  if (GENERATE(true, false)) std::filesystem::remove(later);
  write_text(scratch, "later", "new 123456\nand more\n");
  CHECK(error_of([&] { return *++at; }) == Mentioning{"later' was replaced"});
}

TEST_CASE("a line may have 64 MiB, and no more", "[lines][large]") {
  const ScratchDirectory scratch;
  const auto path = write_text(scratch, "wide", "a\n");
  std::filesystem::resize_file(path, 2 + (64U << 20));
  CHECK(std::next(mapside::lines(path).begin())->size() == 64U << 20);
  for (const unsigned excess : {1U, 1U << 20}) {
    std::filesystem::resize_file(path, 2 + (64U << 20) + excess);
    CHECK(error_of<std::length_error>([&] { return read_by_workers(mapside::lines(path)); }) ==
          Mentioning{"wide' has a line of more than 64 MiB, which starts at byte 2"});
  }
}

#ifndef _WIN32
TEST_CASE("a pipe is read in order among files", "[lines]") {
  const ScratchDirectory scratch;
  const LineList piped = random_lines(2, 30000);
  const auto file = write_text(scratch, "file", "edge");
  const auto pipe = scratch.path() / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  const auto lines = mapside::lines({file, pipe, file});
  CHECK(error_of<std::invalid_argument>([&] { return iterated(lines.mapside_portion({0, 2})); }) ==
        Mentioning{"is a pipe"});

  const int way = GENERATE(0, 1, 2);
  std::thread writer([&] {
    write_text(scratch, "pipe", "\xef\xbb\xbf" + text_with(piped, way == 2 ? "\r" : "\r\n"));
  });
  const LineList read = way == 0 ? iterated(lines) : read_by_workers(lines, way == 1 ? 0 : 3);
  writer.join();
  LineList expected = piped;
  expected.insert(expected.begin(), "edge");
  expected.emplace_back("edge");
  CHECK((read == expected));
}

TEST_CASE("an inherited descriptor is read from where it stands", "[lines]") {
  const ScratchDirectory scratch;
  const auto named = [](int number) { return mapside::lines("/dev/fd/" + std::to_string(number)); };

  SECTION("a redirected file") {
    const int input = ::dup(0);
    const mapside::detail::File file(
        "", ::open(write_text(scratch, "file", "title\none\ntwo\n").c_str(), O_RDONLY));
    REQUIRE(::lseek(file.number(), 6, SEEK_SET) == 6);
    ::dup2(file.number(), 0);
    CHECK(iterated(mapside::lines("/dev/stdin")) == LineList{"one", "two"});
    ::dup2(input, 0);
    ::close(input);
    CHECK(read_by_workers(named(file.number())) == LineList{"one", "two"});
  }
  SECTION("a socket that does not block") {
    int ends[2];
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const mapside::detail::File socket("", ends[0]);
    ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
    std::thread writer([&] {
      const mapside::detail::File other("", ends[1]);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      [[maybe_unused]] const auto written = ::write(ends[1], "late\n", 5);
    });
    const LineList read = iterated(named(ends[0]));
    writer.join();
    CHECK(read == LineList{"late"});
  }
  SECTION("a named pipe whose writer has finished") {
    REQUIRE(::mkfifo((scratch.path() / "pipe").c_str(), 0600) == 0);
    const mapside::detail::File pipe(
        "", ::open((scratch.path() / "pipe").c_str(), O_RDONLY | O_NONBLOCK));
    write_text(scratch, "pipe", "done\n");
    CHECK(iterated(named(pipe.number())) == LineList{"done"});
  }
}

TEST_CASE("a signal does not end the wait for a pipe's writer", "[lines]") {
  const ScratchDirectory scratch;
  REQUIRE(::mkfifo((scratch.path() / "pipe").c_str(), 0600) == 0);
  struct ::sigaction interrupting{};
  struct ::sigaction before{};
  interrupting.sa_handler = [](int /*signal*/) {};
  ::sigaction(SIGUSR1, &interrupting, &before);
  std::thread writer([&, reader = ::pthread_self()] {
    for (int i = 0; i < 10; ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      ::pthread_kill(reader, SIGUSR1);
    }
    write_text(scratch, "pipe", "here\n");
  });
  const LineList read = iterated(mapside::lines(scratch.path() / "pipe"));
  writer.join();
  ::sigaction(SIGUSR1, &before, nullptr);
  CHECK(read == LineList{"here"});
}
#endif
