// Ownership, laziness and errors, against a producer that counts its releases. tests/check_arrow
// covers the types, against real producers and consumers.
#if __has_include(<arrow/c/abi.h>)

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <functional>
#include <map>
#include <mapside/arrow.hpp>
#include <mapside/mapside.hpp>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.hpp"

namespace {

// Batches of "key", a dictionary of the letters a, b and a again, and "value", the row's number.
struct Producer {
  struct Batch {
    Producer* producer;
    std::vector<std::int8_t> indices = {};
    std::vector<std::byte> values = {};  // One byte out of alignment.
    std::array<std::int32_t, 4> offsets{0, 1, 2, 3};
    std::array<const void*, 8> buffers{};
    std::array<ArrowArray, 3> arrays{};
    std::array<ArrowArray*, 2> children{};
  };

  static Producer& of(ArrowArrayStream* stream) {
    return *static_cast<Producer*>(stream->private_data);
  }

  ArrowArrayStream open() {
    ++live_structs;
    return {[](ArrowArrayStream* stream, ArrowSchema* out) { return of(stream).describe(*out); },
            [](ArrowArrayStream* stream, ArrowArray* out) { return of(stream).next(*out); },
            [](ArrowArrayStream* /*stream*/) { return "the tape ran out"; },
            [](ArrowArrayStream* stream) {
              --of(stream).live_structs;
              stream->release = nullptr;
            },
            this};
  }

  int describe(ArrowSchema& out) {
    if (batches < 0) return ENOENT;
    const auto field = [](const char* format, const char* name, ArrowSchema* dictionary) {
      return ArrowSchema{format, name, nullptr, 0, 0, nullptr, dictionary, nullptr, nullptr};
    };
    fields = {field(index_format, "key", &fields[2]), field("i", "value", nullptr),
              field("u", "", nullptr)};
    ++live_structs;
    out = field("+s", "", nullptr);
    out.n_children = 2;
    out.children = field_addresses.data();
    out.private_data = this;
    out.release = [](ArrowSchema* schema) {
      --static_cast<Producer*>(schema->private_data)->live_structs;
      schema->release = nullptr;
    };
    return 0;
  }

  int next(ArrowArray& out) {
    out = {};
    if (made == batches) return fails_at_end ? EIO : 0;
    auto batch = std::make_unique<Batch>(Batch{this});
    batch->values.resize(1 + 4 * static_cast<std::size_t>(rows));
    for (std::int32_t row = 0; row < rows; ++row) {
      const std::int32_t number = made * rows + row;
      batch->indices.push_back(static_cast<std::int8_t>(number % 3));
      std::copy_n(reinterpret_cast<const std::byte*>(&number), 4,
                  batch->values.data() + 1 + std::ptrdiff_t{4} * row);
    }
    batch->buffers = {nullptr, batch->indices.data(), nullptr, batch->values.data() + 1,
                      nullptr, batch->offsets.data(), "aba",   nullptr};
    const auto array = [&](std::int64_t length, std::size_t first, std::int64_t buffers) {
      return ArrowArray{length, -1, 0, buffers, 0, &batch->buffers[first], {}, {}, {}, {}};
    };
    batch->arrays = {array(rows, 0, 2), array(rows, 2, 2), array(3, 4, 3)};
    batch->arrays[0].dictionary = &batch->arrays[2];
    batch->children = {batch->arrays.data(), &batch->arrays[1]};
    damage(*batch);
    out = array(rows, 7, 1);
    out.n_children = 2;
    out.children = batch->children.data();
    out.private_data = batch.release();
    out.release = [](ArrowArray* released) {
      const std::unique_ptr<Batch> owned(static_cast<Batch*>(released->private_data));
      --owned->producer->live_structs;
      released->release = nullptr;
    };
    ++made;
    most_live = std::max(most_live, ++live_structs);
    return 0;
  }

  std::int32_t batches = 0;  // Negative: there is not even a schema.
  std::int32_t rows = 0;
  bool fails_at_end = false;
  std::function<void(Batch&)> damage = [](Batch& /*batch*/) {};
  const char* index_format = "c";

  std::int32_t made = 0;
  std::atomic<int> live_structs{0};
  int most_live = 0;
  std::array<ArrowSchema, 3> fields{};
  std::array<ArrowSchema*, 2> field_addresses{fields.data(), &fields[1]};
};

auto rows_from(Producer& producer) {
  ArrowArrayStream stream = producer.open();
  auto rows = mapside::from_arrow<std::string_view, std::int32_t>(&stream, "key", "value");
  CHECK(stream.release == nullptr);
  return rows;
}

// A key's first and last value, and whether they came in ascending order.
using Span = std::tuple<std::int32_t, std::int32_t, bool>;
using Spans = std::map<std::string, Span>;

Spans spans_in(
    mapside::ArrowRows<std::string_view, std::int32_t>& rows,
    const std::function<void(std::int32_t)>& see = [](std::int32_t /*value*/) {}) {
  const auto join = [](Span& span, const Span& later) {
    auto& [first, last, ascending] = span;
    ascending = ascending && last < std::get<0>(later) && std::get<2>(later);
    last = std::get<1>(later);
  };
  const auto create = [&see](std::int32_t value) {
    see(value);
    return Span{value, value, true};
  };
  return mapside::combine_by_key(std::move(rows), create,
                                 [=](Span& span, std::int32_t value) { join(span, create(value)); },
                                 join, {.threads = 3})
      .to<Spans>();
}

struct CountedText {
  explicit CountedText(std::string_view view) : text(view) {}
  bool operator==(const CountedText&) const = default;

  static inline std::atomic<int> hashes{0};
  std::string text;
};

}  // namespace

template <>
struct mapside::KeyTraits<CountedText> {
  static std::uint64_t hash(const CountedText& key) {
    ++CountedText::hashes;
    return std::hash<std::string>{}(key.text);
  }
};

TEST_CASE("Arrow batches of any size are read in order, and released once") {
  const auto [batches, size] = GENERATE(table<int, int>({{1, 300000}, {10000, 30}, {30, 10000}}));
  Producer producer{batches, size};
  auto rows = rows_from(producer);

  CHECK(spans_in(rows) == Spans{{"a", {0, 299999, true}}, {"b", {1, 299998, true}}});
  CHECK(producer.live_structs == 0);
  CHECK(error_of<std::logic_error>([&] { return spans_in(rows); }) == Mentioning{"only once"});
}

TEST_CASE("a dictionary's strings are not hashed for each row") {
  Producer producer{10, 10000};
  CountedText::hashes = 0;
  const auto one = [](std::int32_t /*value*/) { return 1; };
  const auto add_one = [](int count, std::int32_t /*value*/) { return count + 1; };

  const auto counts = mapside::combine_by_key<CountedText>(rows_from(producer), one, add_one,
                                                           std::plus<>{}, {.threads = 2});

  CHECK(CountedText::hashes < 100);
  CHECK(counts.lookup(CountedText("b")) == std::vector{33333});
}

TEST_CASE("Arrow batches are released as they are consumed") {
  Producer producer{72, 70000};
  auto rows = rows_from(producer);
  CHECK(spans_in(rows).size() == 2);
  // Each of three workers may hold 3 MiB, which lies in at most 11 batches.
  CHECK(producer.most_live <= 36);
}

TEST_CASE("an Arrow stream is released whatever ends the read") {
  Producer producer{20, 5000};
  const auto read = [&] {
    auto rows = rows_from(producer);
    return spans_in(rows, [](std::int32_t value) {
      if (value == 100000) throw std::runtime_error("the callback failed");
    });
  };

  SECTION("it is never read") { rows_from(producer); }
  SECTION("a loop stops early") {
    for (const auto& [key, value] : rows_from(producer)) {
      if (value == 7000) break;
    }
    CHECK(producer.made == 2);
  }
  SECTION("a loop's last row outlasts its iterator") {
    auto rows = rows_from(producer);
    const auto& first = *rows.begin();
    CHECK(producer.made == 1);
    CHECK(std::get<1>(first) == 0);
  }
  SECTION("a callback throws") {
    producer.batches = 90;
    CHECK(error_of(read) == "the callback failed");
  }
  SECTION("there is no schema") {
    producer.batches = -1;
    CHECK(error_of<std::system_error>(read) == Mentioning{"the tape ran out"});
  }
  SECTION("the producer fails") {
    producer.fails_at_end = true;
    CHECK(error_of<std::system_error>(read) == Mentioning{"the tape ran out"});
  }
  SECTION("a name is missing") {
    ArrowArrayStream stream = producer.open();
    const auto open = [&] { return mapside::from_arrow<int>(&stream, "other"); };
    CHECK(error_of<std::invalid_argument>(open) == Mentioning{"\"other\" is missing"});
    CHECK(error_of<std::invalid_argument>(open) == Mentioning{"released stream"});
  }
  SECTION("an index is outside the dictionary") {
    producer.damage = [](Producer::Batch& batch) { batch.indices.back() = -1; };
    CHECK(error_of(read) == Mentioning{"\"key\" has an index outside its dictionary"});
  }
  SECTION("a column is too short") {
    producer.damage = [](Producer::Batch& batch) { --batch.arrays[1].length; };
    CHECK(error_of(read) == Mentioning{"\"value\" is shorter than its batch"});
  }
  SECTION("a column has a dictionary that the schema does not") {
    producer.damage = [](Producer::Batch& batch) { batch.arrays[1].dictionary = &batch.arrays[2]; };
    CHECK(error_of(read) == Mentioning{"\"value\" has a batch with a dictionary"});
  }
  SECTION("a column has the buffers of another type") {
    producer.damage = [](Producer::Batch& batch) { ++batch.arrays[1].n_buffers; };
    CHECK(error_of(read) == Mentioning{"has more than its type"});
  }
  SECTION("the format of the indices only begins like an integer's") {
    producer.index_format = "c:2";
    CHECK(error_of(read) == Mentioning{"\"key\" is a dictionary whose indices are"});
  }
  SECTION("a key is null") {
    producer.damage = [](Producer::Batch& batch) { batch.buffers[4] = "\5"; };
    CHECK(error_of(read) == Mentioning{"\"key\" has a null"});
  }

  CHECK(producer.live_structs == 0);
}

TEST_CASE("to_arrow's batches are bounded, and outlive their stream and their parent") {
  ArrowArrayStream stream{};
  CHECK(error_of<std::invalid_argument>([&] {
          mapside::to_arrow(std::views::iota(0, 1), {"a", "b"}, &stream);
        }) == Mentioning{"are 2 names, but the rows have 1 columns"});
  for (const std::string& name : {std::string("caf\xe9"), std::string("a\0b", 3)}) {
    CHECK(error_of<std::invalid_argument>([&] {
            mapside::to_arrow(std::views::iota(0, 1), {name}, &stream);
          }) == Mentioning{"name number 1 is not UTF-8"});
  }
  mapside::to_arrow(std::views::iota(0, 1 << 30), {"number"}, &stream);

  ArrowArray batch{};
  REQUIRE(stream.get_next(&stream, &batch) == 0);
  stream.release(&stream);
  ArrowArray column = *batch.children[0];
  batch.children[0]->release = nullptr;
  batch.release(&batch);

  CHECK(column.length == 65536);
  CHECK(static_cast<const int*>(column.buffers[1])[65535] == 65535);
  column.release(&column);
  CHECK((stream.release == nullptr && batch.release == nullptr && column.release == nullptr));
}

TEST_CASE("to_arrow writes a list of proxies as their value type") {
  std::vector<bool> bits{true, false, true};
  ArrowArrayStream stream{};
  mapside::to_arrow(std::vector{std::pair(1, std::ranges::subrange(bits))}, {"k", "bits"}, &stream);
  ArrowArray batch{};
  REQUIRE(stream.get_next(&stream, &batch) == 0);
  CHECK((*static_cast<const unsigned char*>(batch.children[1]->children[0]->buffers[1]) & 7) == 5);
  batch.release(&batch);
  stream.release(&stream);
}

TEST_CASE("a failure in to_arrow's rows reaches the consumer, and is final") {
  Producer producer{2, 10, true};
  ArrowArrayStream stream{};
  mapside::to_arrow(rows_from(producer), {"key", "value"}, &stream);

  ArrowArray batch{};
  CHECK(stream.get_next(&stream, &batch) == EIO);
  CHECK(stream.get_next(&stream, &batch) == EIO);
  CHECK(std::string(stream.get_last_error(&stream)) == Mentioning{"the tape ran out"});
  CHECK(producer.live_structs == 0);
  stream.release(&stream);
}

TEST_CASE("to_arrow's error messages are UTF-8, however they are cut") {
  const auto reported = [](const std::string& message) {
    const auto fail = [&](int /*row*/) -> int { throw std::runtime_error(message); };
    ArrowArrayStream stream{};
    mapside::to_arrow(std::views::iota(0, 1) | std::views::transform(fail), {"x"}, &stream);
    ArrowArray batch{};
    CHECK(stream.get_next(&stream, &batch) == EINVAL);
    std::string text = stream.get_last_error(&stream);
    stream.release(&stream);
    return text;
  };
  const std::string euro = "\xe2\x82\xac";
  const std::string unknown = "\xef\xbf\xbd";
  CHECK(reported("caf\xe9 " + euro + "\xe2\x82") ==
        "caf" + unknown + ' ' + euro + unknown + unknown);
  CHECK(reported(std::string(2044, 'x') + euro + 'y') == std::string(2044, 'x') + euro);
  CHECK(reported(std::string(2045, 'x') + euro + 'y') == std::string(2045, 'x'));
}

#endif
