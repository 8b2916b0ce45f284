// What a result consists of, and the engine's way in.
#pragma once

#include "../../place.hpp"
#include "../shuffle/router.hpp"

namespace mapside::detail {

template <class Storage, class LocalPlace>
struct ResultParts {
  Storage rows;
  Layout layout;
  Stats stats;
  LocalPlace place;
};

struct ResultAccess {
  template <class R>
  static auto& parts(R& result) noexcept {
    return result.parts_;
  }
};

}  // namespace mapside::detail
