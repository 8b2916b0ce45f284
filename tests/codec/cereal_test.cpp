#ifdef MAPSIDE_TEST_CEREAL
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <mapside/cereal.hpp>
#include <thread>

#include "round_trip.hpp"

namespace with_cereal {

struct Invoice {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(customer, amounts);
  }
  bool operator==(const Invoice&) const = default;

  std::string customer;
  std::vector<int> amounts;
};

// Trivially copyable, but its bytes are not its value.
struct Interned {
  template <class Archive>
  void save(Archive& archive) const {
    archive(id);
  }
  template <class Archive>
  void load(Archive& archive) {
    archive(id);
    loaded = true;
  }
  int id;
  bool loaded;
};

struct BinaryOnly {
  void save(cereal::BinaryOutputArchive& archive) const { archive(numbers); }
  void load(cereal::BinaryInputArchive& archive) { archive(numbers); }
  std::set<int> numbers;
};

class Index : public BinaryOnly {
 public:
  explicit Index(int size = 0) : owned_(std::make_unique<std::vector<std::string>>(size)) {
    for (int i = 0; i < size; ++i) {
      numbers.insert(i);
      lists_[i] = {i};
    }
  }
  template <class Archive>
  void save(Archive& archive, std::uint32_t /*version*/) const {
    archive(cereal::base_class<BinaryOnly>(this), CEREAL_NVP(lists_), owned_);
  }
  template <class Archive>
  void load(Archive& archive, std::uint32_t /*version*/) {
    archive(cereal::base_class<BinaryOnly>(this), CEREAL_NVP(lists_), owned_);
  }

 private:
  std::map<int, std::vector<int>> lists_;
  std::unique_ptr<std::vector<std::string>> owned_;
};

struct Labelled : std::vector<int> {
  std::string label;
};
static_assert(!mapside::detail::UsesCereal<Labelled>, "cereal would drop the label");

template <int N>
struct Versioned {
  template <class Archive>
  void serialize(Archive& archive, std::uint32_t /*version*/) {
    archive(value);
  }
  int value;
};

TEST_CASE("a type that uses cereal needs only the header", "[cereal]") {
  check_round_trip(std::vector<Invoice>{{"north", {1, 2}}, {std::string(5000, 's'), {}}});
}

TEST_CASE("a trivially copyable type's cereal functions are called, at any depth", "[cereal]") {
  struct Holder {
    std::array<Interned, 1> inner;
  };
  const auto holders = decoded<std::vector<Holder>>(encoded(std::vector{Holder{{{{7, false}}}}}));
  CHECK(holders.at(0).inner[0].id == 7);
  CHECK(holders.at(0).inner[0].loaded);
}

TEST_CASE("the containers inside a cereal type are weighed as they lie in memory", "[cereal]") {
  const Index index(1000);
  const std::size_t apart = Scale::weigh(index.numbers) +
                            Scale::weigh(std::vector<std::string>(1000)) +
                            1000 * Scale::weigh(std::map<int, std::vector<int>>{{1, {1}}});
  CHECK(Scale::weigh(index) == Approx(apart).epsilon(0.01));
  CHECK(decoded<Index>(encoded(index)).numbers == index.numbers);
}

TEST_CASE("cereal is not asked about values that stay in memory", "[cereal]") {
  struct Unwritable {
    int* number;
  };
  struct Shared {
    explicit Shared(std::shared_ptr<Unwritable> given) : target(std::move(given)) {}
    void save(cereal::BinaryOutputArchive& /*archive*/) const { throw std::logic_error("written"); }
    void load(cereal::BinaryInputArchive& /*archive*/) {}
    std::shared_ptr<Unwritable> target;
  };
  const std::pair value(Shared(nullptr), std::make_shared<Unwritable>());
  CHECK(Scale::weigh<false>(value) == 4 * sizeof value);
}

// The thread sanitizer sees the race if cereal's table of versions is not locked.
TEST_CASE("versioned cereal types are written on two threads at once", "[cereal]") {
  std::string first;
  std::thread other([&] { first = encoded(Versioned<1>{5}); });
  const std::string second = encoded(Versioned<2>{5});
  other.join();
  CHECK(first == second);
}

}  // namespace with_cereal
#endif
