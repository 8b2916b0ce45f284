// Types that cannot leave memory whole. See cases.cpp for the form.
#include <mapside/serializer.hpp>
#include <set>
#include <string>
#include <variant>
#include <vector>

struct Named : std::vector<int> {
  std::string name;
};
struct Borrows {
  std::string name;
  std::string_view rest;
};
struct Refers {
  std::string name;
  const int& target;
};
struct BorrowsLate {
  int id;
  char path[4096];
  std::string_view name;
};
struct Required {
  explicit Required(int number);
  int number;
};
struct PointsBeforeRequired : std::monostate {
  const int* target;
  Required required;
};
struct Unsearchable {
  char path[4096];
  Required required;
};
template <class T>
struct InArena {
  using value_type = T;
  T* allocate(std::size_t count);
  void deallocate(T* memory, std::size_t count);
  bool operator==(const InArena&) const = default;
  void* arena = nullptr;
};

void misuse([[maybe_unused]] mapside::Writer& out) {
#if defined(derived_container)  // derived from a container would lose its own members
  out.write(Named{});
#elif defined(comparator_points)    // comparator, hash or equality has state
  out.write(std::set<int, bool (*)(int, int)>());
#elif defined(allocator_has_state)  // allocator has state that cannot leave memory
  out.write(std::vector<int, InArena<int>>());
#elif defined(view_in_struct)       // pointer or view.*cannot leave memory
  out.write(Borrows{});
#elif defined(view_after_array)     // pointer or view.*cannot leave memory
  out.write(BorrowsLate{});
#elif defined(pointer_and_base)     // pointer or view.*cannot leave memory
  out.write(PointsBeforeRequired{{}, nullptr, Required(1)});
#elif defined(too_long_to_search)   // too long to search for one
  out.write(Unsearchable{{}, Required(1)});
#elif defined(pointer_in_variant)   // pointer or view.*cannot leave memory
  out.write(std::variant<int, const char*>());
#elif defined(reference_in_struct)  // not all of its members can be seen
  out.write(Refers{"", 1});
#endif
}
