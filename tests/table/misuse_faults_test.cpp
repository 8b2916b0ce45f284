// Without NDEBUG, misuse ends the program with a message.
#ifndef NDEBUG
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <mapside/by_key.hpp>

#include "support/catch.hpp"
#include "support/oracle.hpp"

namespace {

std::string last_words_of(const std::function<void()>& misuse) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    static_cast<void>(std::signal(SIGABRT, [](int /*signal*/) { _exit(0); }));
    misuse();
    _exit(1);
  }
  close(ends[1]);
  std::array<char, 256> words{};
  const bool spoke = read(ends[0], words.data(), words.size() - 1) > 0;
  close(ends[0]);
  int status = -1;
  waitpid(child, &status, 0);
  return spoke && status == 0 ? words.data() : "it did not abort";
}

}  // namespace

TEST_CASE("a debug build names an index out of range and an insert inside change_value", "[map]") {
  mapside::CompactBuffer<int> buffer{1, 2};
  CHECK(last_words_of([&] { buffer[2] = 3; }) == Mentioning{"out of range"});
  const auto sums = mapside::reduce_by_key(make_records(Shape::cyclic, 6, 3), std::plus<>{});
  CHECK(last_words_of([&] { static_cast<void>(sums.begin()[4]); }) == Mentioning{"out of range"});
  CHECK(last_words_of([&] { static_cast<void>(sums.begin()[3]); }) == Mentioning{"the end"});
  mapside::AppendOnlyMap<int, int> map{{1, 1}};
  for (const int key : {1, 2}) {
    CHECK(last_words_of([&] {
            map.change_value(key, [&] { return map[9]; }, [&](int& /*value*/) { map[9] = 0; });
          }) == Mentioning{"change_value inserted"});
  }
}
#endif
