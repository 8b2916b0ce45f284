// mpi::share_of: dividing an input that every rank can see.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <ranges>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "../../lines.hpp"
#include "../meta/traits.hpp"
#include "communicator.hpp"

namespace mapside {
namespace detail {

// Ranks may keep their copies under other names, so a file is known by its size and its ends. The
// names only show the order of files that are alike in those.
inline std::uint64_t digest_of(const std::vector<ListedFile>& files) {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, {}, [&](std::size_t index) {
    return std::tuple(files[index].ends, std::string_view(files[index].path), index);
  });
  std::uint64_t digest = default_salt;
  for (const std::size_t index : order) {
    for (const std::uint64_t word : {std::uint64_t{index}, files[index].size, files[index].ends})
      digest = hash_word(word, digest);
  }
  return digest;
}

template <class Files>
Files share_of_files(const Files& input, MPI_Comm comm) {
  return Communicator::run(comm, [&](Communicator& ranks) {
    Files share = input.mapside_portion({ranks.rank(), ranks.size()});
    if (ranks.size() == 1) return share;
    const std::vector<ListedFile> files = share.mapside_request().files.files();
    std::uint64_t bytes = 0;
    for (const ListedFile& file : files) bytes += file.size;
    ranks.require_same(
        {{"the number of files to share", files.size(), true},
         {"the bytes in the files to share, which must not be growing", bytes, true},
         {"the files to share, or their order: sort the paths", detail::digest_of(files), false}});
    return share;
  });
}

inline Portion portion_of_range(std::uint64_t size, MPI_Comm comm) {
  return Communicator::run(comm, [&](Communicator& ranks) {
    ranks.require_same({{"the size of the range to share", size, true}});
    return Portion{ranks.rank(), ranks.size()};
  });
}

}  // namespace detail

namespace mpi {

// Collective. This rank's consecutive part of the rows of some files, or of a sized random-access
// range. In rank order the parts make up the whole. Throws std::invalid_argument on every rank if
// their inputs are seen to differ.
//
// The part of a range is a view, which refers to an lvalue and owns an rvalue.
template <std::ranges::input_range Range>
[[nodiscard]] auto share_of(Range&& input, MPI_Comm comm) {
  if constexpr (requires { input.mapside_request(); }) {
    return detail::share_of_files(input, comm);
  } else if constexpr (std::ranges::random_access_range<Range> && std::ranges::sized_range<Range>) {
    using Distance = std::ranges::range_difference_t<Range>;
    const auto size = static_cast<std::uint64_t>(std::ranges::size(input));
    const detail::Portion portion = detail::portion_of_range(size, comm);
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
                  "mpi::share_of divides lines(...), from_csv(...) and the like, or a sized "
                  "random-access range: copy other ranges into a std::vector");
  }
}

}  // namespace mpi
}  // namespace mapside
