// mpi::share_of: dividing an input that every rank can see.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "detail/base/errors.hpp"
#include "detail/base/traits.hpp"
#include "lines.hpp"

namespace mapside {
namespace detail {

inline Portion portion_of_rank(MPI_Comm comm) {
  int running = 0;
  int finished = 0;
  MPI_Initialized(&running);
  MPI_Finalized(&finished);
  if (running == 0 || finished != 0)
    fail<std::logic_error>("mapside: call mpi::share_of between MPI_Init and MPI_Finalize");
  int rank = 0;
  int ranks = 0;
  if (comm == MPI_COMM_NULL || MPI_Comm_rank(comm, &rank) != MPI_SUCCESS ||
      MPI_Comm_size(comm, &ranks) != MPI_SUCCESS)
    fail<std::invalid_argument>("mapside: mpi::share_of was given no valid communicator");
  return {static_cast<std::size_t>(rank), static_cast<std::size_t>(ranks)};
}

}  // namespace detail

namespace mpi {

// This rank's consecutive part of lines(...), from_csv(...) or a sized random-access range. In rank
// order the parts make up the whole, so every rank must have the same input. It sends no message.
//
// The part of a range is a view, which refers to an lvalue and owns an rvalue.
template <std::ranges::input_range Range>
[[nodiscard]] auto share_of(Range&& input, MPI_Comm comm) {
  const detail::Portion portion = detail::portion_of_rank(comm);
  if constexpr (requires { input.mapside_portion(portion); }) {
    return input.mapside_portion(portion);
  } else if constexpr (std::ranges::random_access_range<Range> && std::ranges::sized_range<Range>) {
    using Distance = std::ranges::range_difference_t<Range>;
    const auto size = static_cast<std::uint64_t>(std::ranges::size(input));
    const auto begin = static_cast<Distance>(portion.begin(size));
    const auto end = static_cast<Distance>(portion.end(size));
    if constexpr (std::ranges::viewable_range<Range>) {
      return std::ranges::take_view(std::ranges::drop_view(std::forward<Range>(input), begin),
                                    end - begin);
    } else {
      // GCC 11 has no view that owns a container.
      const auto owned = std::make_shared<Range>(std::forward<Range>(input));
      const auto first = std::ranges::begin(*owned);
      return std::ranges::subrange(first + begin, first + end) |
             std::views::transform([owned](auto&& element) -> decltype(*first) {
               return std::forward<decltype(element)>(element);
             });
    }
  } else {
    static_assert(detail::always_false<Range>,
                  "mpi::share_of divides lines(...), from_csv(...) or a sized random-access range: "
                  "copy other "
                  "ranges into a std::vector");
  }
}

}  // namespace mpi
}  // namespace mapside
