// A key from a namespace that has functions with the names of the library's own.
// tests/headers/open_calls.py proves the same of every other name.
#include <mapside/mapside.hpp>

#include "support/catch.hpp"

namespace hostile {

struct Key {
  int number;
  friend auto operator<=>(const Key&, const Key&) = default;
};

// Forwarding references match at least as well as anything else, so a call that saw these would
// choose them or be ambiguous.
template <class... Ts>
void merge_sort(Ts&&...) = delete;
template <class A, class B, class C>
void merge_sort(A&&, B&&, C&&) = delete;
template <class T>
void address_of(T&) = delete;
template <class T>
void address_of(const T&) = delete;
template <class Wanted, class T>
void own(T&&) = delete;

}  // namespace hostile

template <>
struct std::hash<hostile::Key> {
  std::size_t operator()(hostile::Key key) const { return static_cast<std::size_t>(key.number); }
};

TEST_CASE("a user's functions are not found by argument-dependent lookup", "[portability]") {
  using Rows = std::vector<std::pair<hostile::Key, hostile::Key>>;
  const Rows records{{{3}, {1}}, {{1}, {2}}, {{3}, {0}}, {{2}, {4}}};

  CHECK((mapside::sort_by_key(records).to<std::vector>() ==
         Rows{{{1}, {2}}, {{2}, {4}}, {{3}, {1}}, {{3}, {0}}}));

  const auto last = [](hostile::Key /*earlier*/, hostile::Key later) { return later; };
  auto rows = mapside::reduce_by_key(records, last, mapside::OnDisk{}).to<std::vector>();
  std::ranges::sort(rows);
  CHECK((rows == Rows{{{1}, {2}}, {{2}, {4}}, {{3}, {0}}}));
}
