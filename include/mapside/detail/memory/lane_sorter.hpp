// LaneSorter: sorts a lane in one buffer, which has no limit.
//
// The records of a key that fills most of a large lane are already in order. They go straight to
// the rows, so that a skewed input is never held twice.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/traits.hpp"
#include "../engine/reducers.hpp"
#include "../engine/shuffle_store.hpp"

namespace mapside::detail {

template <class Plan, class B>
class LaneSorter {
  using K = typename Plan::Key;
  using Record = typename Plan::Record;

 public:
  LaneSorter(const B& /*backend*/, const Plan& plan, Worker worker) noexcept
      : plan_(detail::address_of(plan)), worker_(worker) {}

  template <class Output, class Mapped>
  void reduce(std::size_t lane, Output& out, Mapped& input) {
    std::size_t count = 0;
    input.peek_values(lane, [&](auto* /*run*/, std::size_t length) { count += length; });
    std::optional<K> dominant;
    if (count > 4 * mebibyte / sizeof(Record) && out.orders_tasks())
      find_dominant(input, lane, dominant);
    if (dominant) {
      out.begin(lane, 1);
    } else if (count > buffers_.records.capacity()) {
      buffers_.records.reserve(count + count / 8);
    }
    detail::take_records<K>(input, lane, worker_, [&](K&& key, auto&& value) {
      if (dominant && equivalent(key, *dominant)) {
        out.emplace(std::move(key), std::forward<decltype(value)>(value));
      } else {
        buffers_.records.emplace_back(std::move(key), std::forward<decltype(value)>(value));
      }
    });

    if (dominant) out.begin(lane, 0);
    out.expect(buffers_.records.size());
    plan_->drain_sorted(buffers_, worker_, [&](Record& record) {
      if (dominant && plan_->before(*dominant, record.first)) {
        out.begin(lane, 2);
        dominant.reset();
      }
      out.emplace(std::move(record.first), std::move(record.second));
    });
  }

 private:
  [[nodiscard]] bool equivalent(const K& a, const K& b) const {
    return !plan_->before(a, b) && !plan_->before(b, a);
  }

  // A majority vote among the first keys of the lane's runs. Any outcome gives the same rows.
  template <class Mapped>
  MAPSIDE_NOINLINE void find_dominant(const Mapped& input, std::size_t lane,
                                      std::optional<K>& candidate) const {
    std::size_t voters = 0;
    std::size_t lead = 0;
    input.peek_values(lane, [&](const auto* run, std::size_t length) {
      if (length == 0) return;
      K key = detail::own<K>(ShuffledAccess::key(*run));
      ++voters;
      if (lead == 0) {
        candidate.emplace(std::move(key));
        lead = 1;
      } else {
        lead = equivalent(key, *candidate) ? lead + 1 : lead - 1;
      }
    });
    if (lead <= voters / 4) candidate.reset();
  }

  const Plan* plan_;
  Worker worker_;
  typename Plan::Buffers buffers_;
};

}  // namespace mapside::detail
