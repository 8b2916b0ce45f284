// The Backend of InMemory.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "../../compact_buffer.hpp"
#include "../../in_memory.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../shuffle/items.hpp"
#include "../shuffle/viewed_cell.hpp"
#include "backend.hpp"

namespace mapside {

template <class K, class C, class P>
class Partitioned;

namespace detail {

class MemoryBackend final : public Backend {
 public:
  static constexpr bool limited = false;
  static constexpr bool distributed = false;

  using Local = MemoryBackend;
  using LocalPlace = InMemory;
  template <class T>
  using Cell = std::conditional_t<std::same_as<T, std::string>, StringCell,
                                  std::conditional_t<is_instance<T, ViewedCell>, T, ObjectCell<T>>>;
  template <class V>
  using Group = CompactBuffer<V>;
  template <class Row>
  using Storage = Rows<Row>;
  template <class K, class C, class P>
  using Result = Partitioned<K, C, P>;

  // The place must outlive it.
  MAPSIDE_NOINLINE explicit MemoryBackend(const InMemory& place)
      : Backend(place, huge_page), place_(place) {
    slices = place.slices;
    if (slices > max_slices)
      fail<std::invalid_argument>("mapside: {} slices were asked for; the most is {}",
                                  {slices, max_slices});
  }

  template <class Job>
  static auto session(const InMemory& place, const Job& job) {
    MemoryBackend backend(place);
    return job(backend);
  }

  template <class... Ts>
  static void require_storable() noexcept {}

  template <class Row, class... Args>
  MAPSIDE_ALWAYS_INLINE static void write_row(RowWriter& writer, Args&&... args) {
    writer.emplace<Row>(std::forward<Args>(args)...);
  }

  static std::size_t lanes_for(std::size_t bytes, std::size_t /*partitions*/,
                               bool compacts) noexcept {
    return cache_sized_lanes(bytes, compacts);
  }

  [[nodiscard]] InMemory local_place() const {
    return {.threads = place_.threads, .executor = place_.executor, .memory = place_.memory};
  }

 private:
  static constexpr std::size_t max_slices = std::size_t{1} << 24;

  const InMemory& place_;
};

template <>
struct BackendFor<InMemory> : std::type_identity<MemoryBackend> {};

}  // namespace detail
}  // namespace mapside
