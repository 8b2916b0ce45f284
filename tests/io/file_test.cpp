#include <cstdlib>
#include <mapside/detail/io/file.hpp>

#include "support/catch.hpp"

// Windows would fill the gap with real zeros.
#ifndef _WIN32
TEST_CASE("a spill file reaches past 4 GiB", "[disk]") {
  const auto file = mapside::detail::File::to_spill(".");
  const std::uint64_t far = (std::uint64_t{1} << 32) + 5;
  file.write_at(5, "near");
  file.write_at(far, "far!");
  std::string text(8, ' ');
  CHECK(file.read_at(5, text.data(), 4) + file.read_at(far, text.data() + 4, 9) == 8);
  CHECK(text == "nearfar!");
}

TEST_CASE("a file that cannot be synced is not said to be on the disk", "[disk]") {
  int ends[2];
  REQUIRE(::pipe(ends) == 0);
  const mapside::detail::File reading("the pipe", ends[0]);
  const mapside::detail::File writing("the pipe", ends[1]);
  CHECK(error_of<std::system_error>([&] { writing.sync(); }) ==
        Mentioning{"cannot write the pipe"});
}

// NOLINTBEGIN(concurrency-mt-unsafe)
TEST_CASE("spill files go to TMPDIR, or else to /var/tmp", "[disk]") {
  const auto place = mapside::detail::os::spill_directory;
  const char* const chosen = std::getenv("TMPDIR");
  const std::string before = chosen == nullptr ? "" : chosen;
  ::setenv("TMPDIR", ".", 1);
  CHECK(place() == ".");
  ::unsetenv("TMPDIR");
  CHECK(place() == (::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp"));
  if (!before.empty()) ::setenv("TMPDIR", before.c_str(), 1);
}
// NOLINTEND(concurrency-mt-unsafe)
#endif
