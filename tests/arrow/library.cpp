// A shared library through which round_trips.py gives streams to mapside and takes others back.
#include <chrono>
#include <cstdint>
#include <exception>
#include <map>
#include <mapside/arrow.hpp>
#include <mapside/decimal.hpp>
#include <mapside/mapside.hpp>
#include <memory>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// From Python's stable ABI. pybind11's gil_scoped_release calls the same two.
extern "C" void* PyEval_SaveThread();               // NOLINT(readability-identifier-naming)
extern "C" void PyEval_RestoreThread(void* state);  // NOLINT(readability-identifier-naming)

namespace {

namespace agg = mapside::agg;
namespace chrono = std::chrono;
using mapside::Decimal;
using mapside::from_arrow;
using mapside::to_arrow;
using std::optional;
using std::string_view;
using Stream = ArrowArrayStream*;

template <class T>
void copy(Stream in, Stream out) {
  to_arrow(from_arrow<T>(in, "x"), {"x"}, out);
}

void totals(Stream in, Stream out) {
  auto rows = from_arrow<optional<string_view>, std::int64_t>(in, "key", "value");
  to_arrow(mapside::aggregate_by_key(
               std::move(rows), agg::all(agg::sum(), agg::first(), agg::last()), {.threads = 3}),
           {"key", "sum", "first", "last"}, out);
}

void groups_on_disk(Stream in, Stream out) {
  auto rows = from_arrow<std::int32_t, bool, optional<string_view>>(in, "number", "flag", "text");
  const auto key_of = [](const auto& row) { return std::pair(std::get<0>(row), std::get<1>(row)); };
  const auto value_of = [](const auto& row) { return std::get<2>(row); };
  to_arrow(mapside::group_by_key(mapside::keyed(std::move(rows), key_of, value_of),
                                 mapside::OnDisk{.memory_limit = 1 << 20, .threads = 2}),
           {"number", "flag", "texts"}, out);
}

void nested(Stream /*in*/, Stream out) {
  enum class Size : std::uint8_t { small = 1, large };
  struct Stop {
    std::string name;
    optional<bool> open;
  };
  using Row = std::pair<optional<std::tuple<Size, Stop>>, optional<std::vector<Stop>>>;
  const std::vector<Row> rows{{{{Size::large, {"a", true}}}, {{{"b", {}}, {"c", false}}}},
                              {{}, {}},
                              {{{Size::small, {"", {}}}}, std::vector<Stop>{}}};
  to_arrow(rows, {"size", "name", "open", "stops"}, out);
}

void text_and_bytes(Stream in, Stream out) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const auto& [text] : from_arrow<string_view>(in, "x")) rows.emplace_back("é", text);
  to_arrow(std::move(rows), {"text", "x"}, out);
}

// The stream fails with the first text as its message.
void failing(Stream in, Stream out) {
  const std::string message(std::get<0>(*from_arrow<std::string>(in, "x").begin()));
  const auto fail = [message](int /*row*/) -> int { throw std::runtime_error(message); };
  to_arrow(std::views::iota(0, 1) | std::views::transform(fail), {"x"}, out);
}

// 2,200 MiB of text that takes one MiB of memory: as that many rows, or as one row's list.
template <bool AsList>
void much_text(Stream /*in*/, Stream out) {
  static const std::string mebibyte(1 << 20, 'x');
  std::vector<string_view> texts(2200, mebibyte);
  if constexpr (AsList) {
    to_arrow(std::vector<std::vector<string_view>>{std::move(texts)}, {"x"}, out);
  } else {
    to_arrow(std::move(texts), {"x"}, out);
  }
}

const std::map<string_view, void (*)(Stream, Stream)> programs{
    {"bool", copy<optional<bool>>},
    {"int8", copy<optional<std::int8_t>>},
    {"uint16", copy<optional<std::uint16_t>>},
    {"int64", copy<optional<std::int64_t>>},
    {"uint64", copy<optional<std::uint64_t>>},
    {"int32, never null", copy<std::int32_t>},
    {"float", copy<optional<float>>},
    {"double", copy<optional<double>>},
    {"Decimal<0>", copy<optional<Decimal<0>>>},
    {"Decimal<2>", copy<optional<Decimal<2>>>},
    {"Decimal<18>", copy<Decimal<18>>},
    {"string", copy<optional<std::string>>},
    {"bytes", copy<optional<std::vector<std::byte>>>},
    {"sys_days", copy<optional<chrono::sys_days>>},
    {"year_month_day", copy<optional<chrono::year_month_day>>},
    {"sys_time<us>", copy<optional<chrono::sys_time<chrono::microseconds>>>},
    {"local_seconds", copy<optional<chrono::local_seconds>>},
    {"nanoseconds", copy<optional<chrono::nanoseconds>>},
    {"totals", totals},
    {"groups on disk", groups_on_disk},
    {"nested", nested},
    {"failing", failing},
    {"text and bytes", text_and_bytes},
    {"much text", much_text<false>},
    {"much text in a list", much_text<true>}};

}  // namespace

// Returns null, or the message of the exception. The caller holds Python's lock, as that of a
// function in an extension module does.
extern "C" const char* run(const char* program, ArrowArrayStream* in, ArrowArrayStream* out) {
  static std::string message;
  try {
    const std::unique_ptr<void, void (*)(void*)> unlocked(PyEval_SaveThread(),
                                                          PyEval_RestoreThread);
    programs.at(program)(in, out);
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}
