// LaneSorter: sorts a lane in one buffer, which has no limit.
#pragma once

#include <cstddef>
#include <utility>

#include "../base/traits.hpp"
#include "../engine/reducers.hpp"

namespace mapside::detail {

template <class Plan, class B>
class LaneSorter {
  using K = typename Plan::Key;

 public:
  LaneSorter(const B& /*backend*/, const Plan& plan, Worker worker) noexcept
      : plan_(detail::address_of(plan)), worker_(worker) {}

  template <class Output, class Mapped>
  void reduce(std::size_t lane, Output& out, Mapped& input) {
    std::size_t count = 0;
    input.peek_values(lane, [&](auto* /*run*/, std::size_t length) { count += length; });
    if (count > buffers_.records.capacity()) buffers_.records.reserve(count + count / 8);
    detail::take_records<K>(input, lane, worker_, [&](K&& key, auto&& value) {
      buffers_.records.emplace_back(std::move(key), std::forward<decltype(value)>(value));
    });
    plan_->write(buffers_, out);
  }

 private:
  const Plan* plan_;
  Worker worker_;
  typename Plan::Buffers buffers_;
};

}  // namespace mapside::detail
