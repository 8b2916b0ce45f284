// What a result consists of, and the engine's way in.
#pragma once

#include "../shuffle/router.hpp"
#include "../workers/place.hpp"
#include "rows.hpp"

namespace mapside::detail {

// A place whose copying is compiled once, and not for each type of result.
template <class LocalPlace>
struct KeptPlace : LocalPlace {
  template <class B>
  MAPSIDE_NOINLINE explicit KeptPlace(const B& backend) : LocalPlace(backend.local_place()) {}
  MAPSIDE_NOINLINE KeptPlace(KeptPlace&&) noexcept = default;
  KeptPlace& operator=(KeptPlace&&) noexcept = default;
  KeptPlace(const KeptPlace&) = delete;
  KeptPlace& operator=(const KeptPlace&) = delete;
  MAPSIDE_NOINLINE ~KeptPlace() = default;
};

template <class Storage, class LocalPlace>
struct ResultParts {
  template <class B>
  ResultParts(PieceList&& pieces, const Layout& lanes, const Stats& counts, const B& backend)
      : rows(std::move(pieces), backend),
        layout(lanes),
        stats(counts),
        place(backend),
        is_share(backend.gives_share) {}

  Storage rows;
  Layout layout;
  Stats stats;
  KeptPlace<LocalPlace> place;
  bool is_share;
};

struct ResultAccess {
  template <class R>
  static auto& parts(R& result) noexcept {
    return result.parts_;
  }
};

}  // namespace mapside::detail
