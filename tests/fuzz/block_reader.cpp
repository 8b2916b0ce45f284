// libFuzzer target for the block reader. See docs/development.md for the command.
//
// The input is used twice: as a payload that got past the checksum, which must decode or throw,
// and as damage to a real spill file, which must be noticed.
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mapside/on_disk.hpp>
#include <set>

namespace detail = mapside::detail;

namespace {

template <class Item>
void decode_as(std::string_view payload, std::size_t count) {
  detail::Array<Item> items;
  try {
    detail::decode_block(payload, count, nullptr, items);
  } catch (const std::runtime_error&) {
    return;
  }
  if (items.size() != count) std::abort();
}

void damage_file(std::string_view damage) {
  // The lowest free descriptor is the one that the spill file will get.
  const int file = dup(0);
  close(file);
  detail::SpillFiles files("", 1);
  detail::ChainWriter writer(files, 128);
  std::vector<std::string> written;
  for (std::size_t i = 0; i < 20; ++i) writer.add(written.emplace_back(i, 'x'));
  const detail::Chain chain = writer.finish();

  const auto size = static_cast<std::size_t>(files.bytes_written());
  const auto offset = static_cast<off_t>((static_cast<unsigned char>(damage[0]) * std::size_t{256} +
                                          static_cast<unsigned char>(damage[1])) %
                                         size);
  const bool done = damage.size() == 2
                        ? ftruncate(file, offset) == 0
                        : pwrite(file, damage.data() + 2, damage.size() - 2, offset) > 0;
  if (!done) std::abort();

  std::size_t read = 0;
  try {
    detail::Array<std::string> block;
    for (detail::ChainReader reader(files, chain); reader.next();) {
      reader.decode(block);
      for (const std::string& text : block) {
        if (text != written.at(read++)) std::abort();
      }
    }
  } catch (const std::system_error&) {
    return;
  }
  if (read != written.size()) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  using Nested = std::tuple<std::optional<std::vector<bool>>, std::map<std::string, std::set<int>>,
                            mapside::CompactBuffer<std::u16string>>;
  decode_as<std::pair<std::string, Nested>>(bytes.substr(1), data[0]);
  decode_as<std::pair<std::uint64_t, double>>(bytes.substr(1), data[0]);
  decode_as<std::pair<const int, mapside::StreamedGroup<std::string>>>(bytes.substr(1), data[0]);
  damage_file(bytes);
  return 0;
}
