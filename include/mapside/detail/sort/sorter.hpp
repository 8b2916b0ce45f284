// Sorter: the reducer of a sort. It sorts a lane in one buffer, or under a limit in several runs.
//
// In memory, the records of a key that fills most of a large lane go straight to the rows, since
// they are in order already. So a skewed input is never held twice.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../engine/plans.hpp"
#include "../meta/traits.hpp"

namespace mapside::detail {

template <class B, class Plan>
class Sorter {
  using K = typename Plan::Key;
  using Record = typename Plan::Record;

  static auto runs_of([[maybe_unused]] B& backend, [[maybe_unused]] Worker worker) {
    if constexpr (B::limited) {
      return typename B::template Runs<Record>(backend, worker);
    } else {
      return Ignored{};
    }
  }

 public:
  Sorter(B& backend, const Plan& plan, Worker worker)
      : backend_(backend),
        plan_(plan),
        worker_(worker),
        buffers_(backend.control.memory),
        runs_(runs_of(backend, worker)) {}

  template <class Rows, class Input>
  void reduce(Lane lane, Rows& out, const Input& input) {
    std::optional<K> dominant;
    if constexpr (!B::limited) {
      const Shuffle::Part* const part = lane.shuffle.part(lane.index, 0);
      const auto count = static_cast<std::size_t>(part == nullptr ? 0 : part->resident.items);
      if (count > 64 * tuning.lane_bytes / sizeof(Record) && out.writer.team != nullptr)
        find_dominant(lane, dominant);
      if (dominant) {
        out.writer.begin(lane.index, 1);
      } else if (count > buffers_.records.capacity()) {
        buffers_.records.reserve(count + count / 8);
      }
    }

    detail::take_records<K>(backend_, lane, input, worker_, [&](K&& key, auto&& value) {
      if (!B::limited && dominant && equivalent(key, *dominant))
        return out.emplace(std::move(key), std::forward<decltype(value)>(value));
      buffers_.records.emplace_back(std::move(key), std::forward<decltype(value)>(value));
      if constexpr (B::limited) {
        if (runs_.is_full_with(buffers_.records.back())) write_run();
      }
    });

    const auto write_row = [&](Record& record) {
      if (!B::limited && dominant && plan_.before(*dominant, record.first)) {
        out.writer.begin(lane.index, 2);
        dominant.reset();
      }
      out.emplace(std::move(record.first), std::move(record.second));
    };
    if constexpr (B::limited) {
      runs_.none_waiting();
      if (!runs_.empty()) {
        write_run();
        buffers_ = typename Plan::Buffers(backend_.control.memory);
        return runs_.merge(
            [&](const Record& a, const Record& b) { return plan_.before(a.first, b.first); },
            write_row);
      }
    }
    if (dominant) out.writer.begin(lane.index, 0);
    out.writer.expect(buffers_.records.size());
    plan_.drain_sorted(buffers_, worker_, write_row);
  }

 private:
  [[nodiscard]] bool equivalent(const K& a, const K& b) const {
    return !plan_.before(a, b) && !plan_.before(b, a);
  }

  MAPSIDE_NOINLINE void write_run() {
    plan_.drain_sorted(buffers_, worker_, [&](const Record& record) { runs_.add(record); });
    runs_.end_run();
    runs_.none_waiting();
  }

  // A majority vote among the first keys of the lane's blocks. Any outcome gives the same rows.
  MAPSIDE_NOINLINE void find_dominant(Lane lane, std::optional<K>& candidate) const {
    std::size_t voters = 0;
    std::size_t lead = 0;
    lane.shuffle.peek(lane.index, 0, [&](Block& block) {
      if (block.count == 0) return;
      const auto& first = detail::key_in<B, K>(block, 0, nullptr);
      K key = detail::own<K>(first);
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

  B& backend_;
  const Plan& plan_;
  Worker worker_;
  typename Plan::Buffers buffers_;
  decltype(runs_of(std::declval<B&>(), std::declval<Worker>())) runs_;
};

}  // namespace mapside::detail
