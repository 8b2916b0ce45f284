#include <mapside/detail/disk/temporary_file.hpp>

#include "support/catch.hpp"

// Windows would fill the gap with real zeros.
#ifndef _WIN32
TEST_CASE("a spill file reaches past 4 GiB", "[disk]") {
  const mapside::detail::TemporaryFile file(".");
  const std::uint64_t far = (std::uint64_t{1} << 32) + 5;
  file.write(5, "near", 4);
  file.write(far, "far!", 4);
  std::string text(8, ' ');
  file.read(5, text.data(), 4);
  file.read(far, text.data() + 4, 4);
  CHECK(text == "nearfar!");
}
#endif
