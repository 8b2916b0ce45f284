#include "saved_support.hpp"

namespace saved_tests {

std::string load_error(const fs::path& directory) {
  return error_of<std::runtime_error>([&] { return load_totals(directory); });
}

struct Chain {
  std::vector<Chain> links;
};

// Writes any bytes under the format name of T, with good checksums.
template <class T>
struct Forged {
  std::string bytes;
};

}  // namespace saved_tests

template <class T>
struct mapside::Serializer<saved_tests::Forged<T>> {
  static void write(Writer& out, const saved_tests::Forged<T>& forged) {
    out.write_bytes(forged.bytes.data(), forged.bytes.size());
  }
  static std::string format_name() { return detail::format_name<T>(); }
};

namespace saved_tests {

TEST_CASE("any changed, lost or added byte is refused, naming the file", "[saved]") {
  const ScratchDirectory scratch;
  const Totals rows = totals_of("key", 4);
  mapside::save(rows, scratch.path());
  for (const fs::path& file : files_in(scratch.path())) {
    const Mentioning the_file{file.filename().string()};
    const std::string good = content_of(file);
    for (std::size_t at = 0; at < good.size(); ++at) {
      std::string flipped = good;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at % 8)));
      for (const auto& [bad, cause] :
           {std::pair(flipped, "corrupted"), {good.substr(0, at), "truncated"}}) {
        overwrite(file, bad);
        const std::string error = load_error(scratch.path());
        REQUIRE(error == the_file);
        REQUIRE(error == Mentioning{cause});
      }
    }
    overwrite(file, good + '\0');
    CHECK(load_error(scratch.path()) == the_file);
    fs::remove(file);
    CHECK(load_error(scratch.path()) == the_file);
    overwrite(file, good);
  }
  CHECK(load_totals(scratch.path()) == rows);
}

TEST_CASE("parts that were swapped, or come from another save, are refused", "[saved]") {
  const ScratchDirectory scratch;
  const fs::path mine = scratch.path() / "mine";
  const fs::path other = scratch.path() / "other";
  const Totals equal_rows(std::size_t{2} * 65536, {"", 1});
  mapside::save(equal_rows, mine);
  mapside::save(equal_rows, other);
  const auto files = files_in(mine);
  REQUIRE(files.size() == 3);
  for (const fs::path& impostor : {files[1], files_in(other)[0]}) {
    overwrite(files[0], content_of(impostor));
    CHECK(load_error(mine) ==
          Mentioning{files[0].filename().string() + "' is corrupted, or swapped"});
  }
}

TEST_CASE("a missing part is not mistaken for a directory with no save", "[saved]") {
  const ScratchDirectory scratch;
  CHECK(error_of<std::system_error>([&] { return load_totals(scratch.path()); }) ==
        Mentioning{"mapside.manifest"});
  mapside::save(totals_of("key", 4), scratch.path());
  fs::remove(files_in(scratch.path())[0]);
  CHECK(error_of<mapside::detail::BadFile>([&] { return load_totals(scratch.path()); }) ==
        Mentioning{".part' is missing"});
}

TEST_CASE("other types than were saved are refused", "[saved]") {
  const ScratchDirectory scratch;
  mapside::save(totals_of("key", 4), scratch.path());
  CHECK(error_of([&] { return mapside::load<std::string, double>(scratch.path()); }) ==
        Mentioning{"its rows are tuple<string,i64>, not tuple<string,f64>"});
  CHECK(mapside::load<std::string, long>(scratch.path()).size() == 4);
}

TEST_CASE("a newer format is neither loaded nor replaced, but a damaged result is", "[saved]") {
  const ScratchDirectory scratch;
  const Totals rows = totals_of("key", 4);
  mapside::save(rows, scratch.path());
  const fs::path manifest = files_in(scratch.path()).back();
  overwrite(manifest, content_of(manifest).replace(8, 1, "\2"));
  CHECK(load_error(scratch.path()) == Mentioning{"format version 2, which is newer"});
  CHECK(error_of([&] { mapside::save(rows, scratch.path()); }) == Mentioning{"newer"});

  overwrite(manifest, "damaged");
  mapside::save(rows, scratch.path());
  CHECK(load_totals(scratch.path()) == rows);
  CHECK(files_in(scratch.path()).size() == 2);
}

TEST_CASE("a length or depth in a file is not trusted", "[saved]") {
  const ScratchDirectory scratch;
  const auto check_refused = [&]<class T>(const Forged<T>& forged) {
    mapside::save(std::array{forged}, scratch.path());
    CHECK(error_of<std::runtime_error>([&] { return mapside::load<T>(scratch.path()).begin(); }) ==
          Mentioning{".part' is corrupted"});
  };
  const std::string huge = "\xff\xff\xff\xff\xff\xff\x7f";
  check_refused(Forged<std::string>{huge});
  check_refused(Forged<std::vector<std::tuple<>>>{huge});
  check_refused(Forged<Chain>{std::string(200000, '\1') + '\0'});
}

TEST_CASE("the checksum is XXH64", "[saved]") {
  using mapside::detail::xxh64;
  std::string bytes;
  for (int i = 0; i < 111; ++i) bytes += static_cast<char>(i * 7);
  // From the xxHash library, 0.8.1.
  CHECK(xxh64("", 0) == 0xef46db3751d8e999);
  CHECK(xxh64(bytes.substr(0, 24), 0) == 0x1094dc0a2bae4249);
  CHECK(xxh64(bytes, 2024) == 0x14567d11611292ce);
}

}  // namespace saved_tests
