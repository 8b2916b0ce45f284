#include <fstream>
#include <mapside/lines.hpp>

#include "support/catch.hpp"
#include "support/scratch_directory.hpp"

namespace matching_test {

TEST_CASE("files_matching gives the sorted files of a pattern or a directory", "[io]") {
  using mapside::files_matching;
  const ScratchDirectory scratch;
  const std::string root = scratch.path().generic_string() + '/';
  for (const char* const directory : {"logs[1]", "old.gz", "empty"})
    std::filesystem::create_directory(root + directory);
  for (const char* const name : {"b.gz", "a.gz", "B2.gz", ".hidden.gz", "c.txt", "logs[1]/d.gz"})
    std::ofstream(root + name) << name;
  const auto in_root = [&](std::vector<std::string> names) {
    for (std::string& name : names) name.insert(0, root);
    return names;
  };
  CHECK(files_matching(root + "*.gz") == in_root({"B2.gz", "a.gz", "b.gz"}));
  CHECK(files_matching(root + "?.*") == in_root({"a.gz", "b.gz", "c.txt"}));
  CHECK(files_matching(root) == in_root({"B2.gz", "a.gz", "b.gz", "c.txt"}));
  CHECK(files_matching(root + "logs[1]") == in_root({"logs[1]/d.gz"}));
  CHECK(*mapside::lines(files_matching(root + "logs[1]/d.gz")).begin() == "logs[1]/d.gz");
#ifndef _WIN32
  CHECK(files_matching(root + "*/[a-d].gz") == in_root({"logs[1]/d.gz"}));
#endif
  for (const char* const none : {"*.csv", "empty", "absent/*"})
    CHECK(error_of<std::system_error>([&] { return files_matching(root + none); }) ==
          Mentioning{root + none});
  CHECK_THROWS_AS(files_matching(root + "**/*.gz"), std::invalid_argument);
}

}  // namespace matching_test
