// One scale weighs values in every place.
#include <map>
#include <mapside/mapside.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/catch.hpp"

namespace scale_tests {

using mapside::detail::Scale;

// Each says what it owns in one of the two documented ways.
struct Handle {
  std::size_t bytes;
};
struct Lease {
  [[nodiscard]] std::size_t heap_bytes() const { return bytes; }
  std::size_t bytes;
};

struct Samples {
  int id;
  std::vector<double> values;
};

class Hidden {
  std::string text_;
};

// A number is its own only element, as in nlohmann::json.
struct Json {
  using value_type = Json;
  [[nodiscard]] const Json* begin() const { return this; }
  [[nodiscard]] const Json* end() const { return this + 1; }
  [[nodiscard]] static std::size_t size() { return 1; }

 private:
  std::string text_;
};

// A handle to its neighbours, or to none, and then it refuses to be a range.
struct Node {
  using value_type = Node;
  [[nodiscard]] auto begin() const { return next->begin(); }
  [[nodiscard]] auto end() const { return next->end(); }
  [[nodiscard]] std::size_t size() const {
    return next ? next->size() : throw std::logic_error("a leaf");
  }

  explicit Node(std::shared_ptr<std::vector<Node>> to = nullptr) : next(std::move(to)) {}
  std::shared_ptr<std::vector<Node>> next;
};

struct Link {
  std::unique_ptr<Link> next;
};

// A table that it fills is flushed, so its keys cross the shuffle again and again.
template <class V, class Where>
std::size_t shuffled_with(const V& value, const Where& place) {
  std::vector<std::pair<int, V>> records(20000, {0, value});
  for (std::size_t i = 0; i < records.size(); ++i) records[i].first = static_cast<int>(i % 100);
  const auto keep_first = [](V& /*first*/, const V& /*later*/) {};
  return mapside::reduce_by_key(records, keep_first, place).stats().shuffled_records;
}

// The Serializer may follow a use in memory.
std::size_t handles_shuffled(std::size_t bytes) {
  return shuffled_with(Handle{bytes}, mapside::InMemory{.threads = 1});
}

}  // namespace scale_tests

template <>
struct mapside::Serializer<scale_tests::Handle> {
  using Handle = scale_tests::Handle;
  static void write(Writer& out, const Handle& handle) { out.write(handle.bytes); }
  static Handle read(Reader& in) { return {in.read<std::size_t>()}; }
  static std::size_t heap_bytes(const Handle& handle) { return handle.bytes; }
};

namespace scale_tests {

TEST_CASE("heap memory is counted at any depth", "[scale]") {
  const std::string text(1000, 'x');
  const auto about = [](double bytes) { return Approx(bytes).epsilon(0.15); };
  CHECK(Scale::weigh(std::pair(1, 2.5)) == 0);
  CHECK(Scale::weigh(std::string("short")) == 0);
  CHECK(Scale::weigh(std::vector(10, std::optional(text))) == about(10400));
  CHECK(Scale::weigh(std::map<int, std::string>{{1, text}, {2, text}}) == about(2200));
  CHECK(Scale::weigh(Samples{1, std::vector<double>(100000)}) == about(800000));
  CHECK(Scale::weigh(std::pair(Handle{700}, Lease{77})) == 777);
  CHECK(Scale::weigh(Hidden{}) == 4 * sizeof(Hidden));
}

TEST_CASE("weighing ends for a value that is its own element, and for a long chain", "[scale]") {
  CHECK(Scale::weigh(Json{}) == sizeof(Json) + 32);
  Link chain;
  for (int i = 0; i < 200000; ++i) chain.next = std::make_unique<Link>(std::exchange(chain, {}));
  CHECK(Scale::weigh<false>(chain) >= 1000 * sizeof(Link));
  while (chain.next) chain.next = std::move(chain.next->next);
}

TEST_CASE("weighing ends for a cycle, and does not fail with a range that throws", "[scale]") {
  const Node node(std::make_shared<std::vector<Node>>());
  node.next->assign(3, node);
  CHECK(Scale::weigh(node) == (sizeof(Node) + 32) * 3 * 766);
  node.next->clear();
  CHECK(Scale::weigh(Node()) == 4 * sizeof(Node));
}

TEST_CASE("each place heeds the hook that was made for the other", "[scale]") {
  CHECK(handles_shuffled(0) == 100);
  CHECK(handles_shuffled(1 << 20) > 1000);
  const mapside::OnDisk disk{.memory_limit = 64 << 20, .directory = ".", .threads = 1};
  CHECK(shuffled_with(Lease{0}, disk) == 100);
  CHECK(shuffled_with(Lease{1 << 20}, disk) > 1000);
}

}  // namespace scale_tests
