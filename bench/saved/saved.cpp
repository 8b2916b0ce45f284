// save and load beside writing and reading as many bytes in one plain file, under TMPDIR.
// Both kinds of write end in fsync. The reads come from the page cache.
#include <unistd.h>

#include <filesystem>
#include <mapside/mapside.hpp>
#include <mapside/saved.hpp>

#include "../support/data.hpp"
#include "../support/harness.hpp"

namespace {

namespace fs = std::filesystem;
namespace io = mapside::detail;

constexpr std::size_t chunk_bytes = 1 << 20;

// A result, its saved copy, and that copy's bytes in memory and in a plain file.
template <class K>
struct Subject {
  explicit Subject(const Records<K>& records)
      : result(mapside::reduce_by_key(records, std::plus<>{})) {
    mapside::save(result, folder / "kept");
    for (const auto& entry : fs::directory_iterator(folder / "kept")) {
      const std::size_t start = bytes.size();
      bytes.resize(start + entry.file_size());
      io::read_whole(io::File::to_read(entry.path()), 0, bytes.data() + start,
                     bytes.size() - start);
    }
    write_plain("kept.bin");
  }
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  void write_plain(const char* name) const {
    const io::File file = io::create_like("", folder / name, name);
    for (std::size_t at = 0; at < bytes.size(); at += chunk_bytes)
      file.write_at(at, std::string_view(bytes).substr(at, chunk_bytes));
    file.sync();
  }

  void read_plain() const {
    const io::File file = io::File::to_read(folder / "kept.bin");
    std::string chunk(chunk_bytes, '\0');
    for (std::size_t at = 0; at < bytes.size(); at += chunk_bytes)
      io::read_whole(file, at, chunk.data(), std::min(chunk_bytes, bytes.size() - at));
  }

  [[nodiscard]] auto loaded() const { return mapside::load<K, std::uint64_t>(folder / "kept"); }

  // `action` returns how many rows it handled.
  template <class Action>
  Measurement timed(const Action& action) const {
    fs::remove_all(folder / "new");
    Measurement measurement = measure([&] { return Digest{action(), 0}; });
    measurement.note = std::to_string(bytes.size() >> 20) + " MiB";
    return measurement;
  }

  fs::path folder = fs::temp_directory_path() / ("mapside-bench-" + std::to_string(::getpid()));
  mapside::Partitioned<K, std::uint64_t> result;
  std::string bytes;
};

template <class KeyOf>
void add_races(std::vector<Race>& races, const std::string& name, std::size_t rows, KeyOf key_of) {
  const auto make = [=] {
    const auto each_once = [](std::size_t index, Random& /*random*/) { return index; };
    return std::make_unique<Subject<decltype(key_of(0))>>(records_of(rows, key_of, each_once)());
  };
  const auto timed = [](auto action) {
    return
        [action](const auto& subject) { return subject->timed([&] { return action(*subject); }); };
  };
  const auto save_on = [&](std::size_t threads) {
    return timed([threads](const auto& subject) {
      mapside::save(subject.result, subject.folder / "new", {.threads = threads});
      return subject.result.size();
    });
  };
  // An operation that does next to nothing with the rows.
  const auto count_on = [&](std::size_t threads) {
    return timed([threads](const auto& subject) {
      const auto one_key = mapside::keyed(
          subject.loaded(), [](const auto& /*row*/) { return 0; },
          [](const auto& row) { return row.second; });
      return mapside::count_by_key(one_key, mapside::InMemory{.threads = threads}).begin()->second;
    });
  };

  Workload(races, "write " + name, rows, make)
      .add_measured("plain file", timed([](const auto& subject) {
                      subject.write_plain("new");
                      return subject.result.size();
                    }))
      .add_measured("save, 1 thread", save_on(1))
      .add_measured("save, 2 threads", save_on(2));
  Workload(races, "read " + name, rows, make)
      .add_measured("plain file", timed([](const auto& subject) {
                      subject.read_plain();
                      return subject.result.size();
                    }))
      .add_measured("load, 1 thread", count_on(1))
      .add_measured("load, 2 threads", count_on(2));
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Race> races;
  add_races(races, "10M integers", 10000000, random_word);
  add_races(races, "4M strings", 4000000, random_text);
  return run_races(argc, argv, races, 5);
}
