// mapside's side of columns.py, which loads it with ctypes. Every answer leaves as an Arrow stream.
#include <cstddef>
#include <cstdint>
#include <mapside/arrow.hpp>
#include <mapside/mapside.hpp>
#include <ranges>
#include <span>
#include <string_view>

namespace {

namespace agg = mapside::agg;
const mapside::InMemory place{.threads = 2};

template <class Key>
void sum_stream(ArrowArrayStream* in, ArrowArrayStream* out) {
  auto rows = mapside::from_arrow<Key, std::int64_t>(in, "key", "value");
  mapside::to_arrow(mapside::aggregate_by_key(std::move(rows), agg::sum(), place), {"key", "value"},
                    out);
}

// Integer keys are `numbers`. Text keys are `text`, cut at the offsets in `numbers`.
template <class Use>
void with_keys(std::size_t rows, const std::int64_t* numbers, const char* text, const Use& use) {
  if (text == nullptr) return use(std::span(numbers, rows));
  use(std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(rows)) |
      std::views::transform([=](std::size_t row) {
        return std::string_view(text + numbers[row], text + numbers[row + 1]);
      }));
}

}  // namespace

extern "C" {

void sum_by_integer(ArrowArrayStream* in, ArrowArrayStream* out) {
  sum_stream<std::int64_t>(in, out);
}

void sum_by_text(ArrowArrayStream* in, ArrowArrayStream* out) {
  sum_stream<std::string_view>(in, out);
}

// The streams of these two own a finished vector, and are read only to check it.
void group_ids(std::size_t rows, const std::int64_t* numbers, const char* text,
               const std::int64_t* /*values*/, ArrowArrayStream* out) {
  with_keys(rows, numbers, text, [&](auto keys) {
    mapside::to_arrow(mapside::group_ids(keys, place).second, {"answer"}, out);
  });
}

void transform_by_key(std::size_t rows, const std::int64_t* numbers, const char* text,
                      const std::int64_t* values, ArrowArrayStream* out) {
  with_keys(rows, numbers, text, [&](auto keys) {
    const auto records = mapside::columns(keys, std::span(values, rows));
    mapside::to_arrow(mapside::transform_by_key(records, agg::mean(), place), {"answer"}, out);
  });
}
}
