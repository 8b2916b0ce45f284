// libFuzzer target for load(). See docs/development.md for the command.
//
// The first byte chooses how the rest is used: as rows, an index or a manifest with good checksums,
// which must load or throw, or as damage to a real save, which must be noticed.
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mapside/aggregates.hpp>
#include <mapside/saved.hpp>
#include <mapside/streamed_group.hpp>
#include <set>
#include <variant>

namespace agg = mapside::agg;
namespace detail = mapside::detail;
namespace fs = std::filesystem;

namespace {

struct Tree {
  std::variant<std::monostate, long double, std::chrono::year_month_day> label;
  std::optional<std::vector<bool>> flags;
  std::map<std::string, std::set<int>> lists;
  std::vector<Tree> children;
};

using Plain = std::pair<std::string, std::int64_t>;
using Group = std::pair<std::uint8_t, mapside::StreamedGroup<std::u16string>>;
using States = std::variant<agg::StateOf<decltype(agg::exact_sum()), double>,
                            agg::StateOf<decltype(agg::variance()), double>,
                            agg::StateOf<decltype(agg::top_k(3)), int>,
                            agg::StateOf<decltype(agg::mode()), std::string>,
                            agg::StateOf<decltype(agg::distinct_count()), int>,
                            agg::StateOf<decltype(agg::approx_distinct_count()), int>,
                            agg::StateOf<decltype(agg::approx_quantile(0.5)), int>>;

struct Workspace {
  Workspace() { fs::create_directory(path); }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  fs::path path = fs::temp_directory_path() / ("mapside-fuzz-" + std::to_string(getpid()));
};

constexpr detail::PartId part_id{1, 0};

struct Files {
  std::string manifest;
  std::string part;
};

void append_checked(std::string& part, std::string_view bytes) {
  const std::uint64_t checksum = part_id.checksum(part.size(), bytes);
  detail::append_word(part.append(bytes), checksum);
}

template <class Row>
Files forge(std::string_view block, std::uint64_t rows, std::string index = "") {
  if (index.empty()) detail::append_word(index, detail::BlockSize{block.size(), rows});
  Files files;
  append_checked(files.part, block);
  append_checked(files.part, index);
  const detail::PartSize size{rows, index.size() / sizeof(detail::BlockSize), files.part.size()};
  files.manifest =
      detail::Manifest{part_id.save_id, detail::row_format_name<Row>(), {size}}.bytes();
  return files;
}

// False if the load was refused.
template <class Row>
bool loads(const Files& files) {
  static const Workspace workspace;
  std::ofstream(workspace.path / detail::manifest_name, std::ios::binary) << files.manifest;
  std::ofstream(workspace.path / part_id.file_name(), std::ios::binary) << files.part;
  try {
    const auto rows = mapside::load<Row>(workspace.path);
    if (std::cmp_not_equal(std::distance(rows.begin(), rows.end()), rows.size())) std::abort();
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Overwrites from `at` on, or with nothing to write, cuts the file there.
void damage(std::string& file, std::size_t at, std::string_view bytes) {
  at %= file.size();
  file.replace(at, bytes.empty() ? file.size() : bytes.size(), bytes);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 2, size - 2);
  const std::size_t number = data[1];
  constexpr std::string_view one_row = "\3key12345678";
  const Files good = forge<Plain>(one_row, 1);
  Files files = good;
  switch (data[0] % 7) {
    case 0:
      loads<Tree>(forge<Tree>(bytes, number));
      break;
    case 1:
      loads<Group>(forge<Group>(bytes, number));
      break;
    case 2:
      loads<States>(forge<States>(bytes, number));
      break;
    case 3:
      loads<Plain>(forge<Plain>(one_row, number, std::string(bytes)));
      break;
    case 4:
      files.manifest.resize(files.manifest.size() - detail::checksum_bytes);
      damage(files.manifest, number, bytes);
      detail::append_word(files.manifest, detail::xxh64(files.manifest, 0));
      loads<Plain>(files);
      break;
    default:
      damage(data[0] % 7 == 5 ? files.manifest : files.part, number, bytes);
      if (loads<Plain>(files) != (files.manifest == good.manifest && files.part == good.part))
        std::abort();
  }
  return 0;
}
