// Every public operation, from a sized and an unsized input, with the peak that the manual states.
// The test of bounds and the benchmark of growth both go through this table.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <ostream>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace every_operation {

using Record = std::pair<std::uint64_t, std::uint64_t>;

// One run. Each key has four records.
struct Trial {
  [[nodiscard]] Record operator()(std::uint64_t index) const {
    if (on_read) on_read(index);
    return {index % (records / 4) * 0x9e3779b97f4a7c15, index * 0xbb67ae8584caa73b >> 40};
  }

  [[nodiscard]] auto first(std::size_t count) const {
    return std::views::iota(std::size_t{0}, count) | std::views::transform(std::cref(*this));
  }

  [[nodiscard]] mapside::OnDisk on_disk() const {
    return {.memory_limit = limit,
            .directory = directory,
            .threads = place.threads,
            .cancel = place.cancel,
            .progress = place.progress};
  }

  std::size_t records = 0;
  mapside::InMemory place = {.threads = 2};
  std::size_t limit = records * sizeof(Record) / 2;
  std::string directory = ".";
  std::function<void(std::uint64_t index)> on_read = {};
};

struct Operation {
  std::string name;
  double rows;   // For each record.
  double bytes;  // Of the peak, for each record, without the constant part.
  std::function<std::size_t(const Trial&)> run;
};

template <bool Sized>
auto input_of(const Trial& trial) {
  if constexpr (Sized) {
    return trial.first(trial.records);
  } else {
    return mapside::filtered(trial.first(trial.records),
                             [](const Record& /*all*/) { return true; });
  }
}

template <bool Sized>
void add_operations(std::vector<Operation>& all) {
  using namespace mapside;
  const auto add = [&](const std::string& name, double rows, double bytes, auto call) {
    all.push_back({name + (Sized ? " (sized)" : " (unsized)"), rows, bytes,
                   [call](const Trial& t) { return call(input_of<Sized>(t), t).size(); }});
  };
  using Input = const decltype(input_of<Sized>({}))&;
  using T = const Trial&;
  static constexpr std::plus<std::uint64_t> plus;
  static constexpr auto keys = [](T t) { return t.first(t.records / 4); };
  static constexpr auto few = [](T t) { return t.first(t.records / 1000); };

  constexpr double combines = 4 * 16 * 0.25;
  add("combine_by_key", 0.25, combines,
      [](Input in, T t) { return combine_by_key(in, std::identity{}, plus, plus, t.place); });
  add("reduce_by_key", 0.25, combines,
      [](Input in, T t) { return reduce_by_key(in, plus, t.place); });
  add("fold_by_key", 0.25, combines,
      [](Input in, T t) { return fold_by_key(in, std::uint64_t{0}, plus, t.place); });
  add("aggregate_by_key", 0.25, combines,
      [](Input in, T t) { return aggregate_by_key(in, agg::max(), t.place); });
  add("count_by_key", 0.25, combines, [](Input in, T t) { return count_by_key(in, t.place); });
  add("distinct", 1, 4 * 16, [](Input in, T t) { return distinct(in, t.place); });

  // 1.5 times the larger of the records and the answer.
  add("partition_by", 1, 1.5 * 16, [](Input in, T t) { return partition_by(in, t.place); });
  add("group_by_key", 0.25, 1.5 * 20, [](Input in, T t) { return group_by_key(in, t.place); });
  add("sort_by_key", 1, 1.5 * 16, [](Input in, T t) { return sort_by_key(in, t.place); });
  add("cogroup", 0.25, 1.5 * 28, [](Input in, T t) { return cogroup(in, keys(t), t.place); });
  add("join", 1, 1.5 * 24, [](Input in, T t) { return join(in, keys(t), t.place); });
  add("left_outer_join", 1, 1.5 * 32,
      [](Input in, T t) { return left_outer_join(in, keys(t), t.place); });
  add("right_outer_join", 1, 1.5 * 32,
      [](Input in, T t) { return right_outer_join(in, keys(t), t.place); });
  add("full_outer_join", 1, 1.5 * 40,
      [](Input in, T t) { return full_outer_join(in, keys(t), t.place); });
  add("semi_join", 1, 1.5 * 20, [](Input in, T t) { return semi_join(in, keys(t), t.place); });
  add("subtract_by_key", 0, 1.5 * 20,
      [](Input in, T t) { return subtract_by_key(in, keys(t), t.place); });
  add("broadcast", 0.004, 3 * 16,
      [](Input in, T t) { return join(few(t), broadcast(in), t.place); });

  // On each of two threads, twice the records that are wanted, with their ranks.
  add("top_by", 0.125, 4 * 24 * 0.125,
      [](Input in, T t) { return top_by(in, t.records / 8, &Record::second, t.place); });
  add("top_by_value", 0.125, 4 * 16 * 0.125,
      [](Input in, T t) { return top_by_value(in, t.records / 8, t.place); });

  // What they copy of an input that is not read in place, the ids, a combining operation on those,
  // and the answer.
  constexpr double per_row = (Sized ? 0 : 2 * 16) + 4 + combines + 8;
  add("group_ids", 1, 4 + 4 * 20 + 16, [](Input in, T t) { return group_ids(in, t.place).second; });
  add("transform_by_key", 1, per_row,
      [](Input in, T t) { return transform_by_key(in, agg::max(), t.place); });
  add("scan_by_key", 1, per_row,
      [](Input in, T t) { return scan_by_key(in, agg::max(), t.place); });

  add("to_csv", 1, 0, [](Input in, T t) {
    struct LineCount : std::streambuf {
      std::streamsize xsputn(const char* text, std::streamsize size) override {
        lines += static_cast<std::size_t>(std::count(text, text + size, '\n'));
        return size;
      }
      std::size_t lines = 0;
    } count;
    std::ostream out(&count);
    to_csv(in, {}, out, {.header = false}, t.place);
    return std::views::iota(std::size_t{0}, count.lines);
  });

  // Each kind of plan, with 1.25 times a limit of half the records.
  constexpr double limited = 1.25 * 8;
  add("reduce_by_key on disk", 0.25, limited,
      [](Input in, T t) { return reduce_by_key(in, plus, t.on_disk()); });
  add("sort_by_key on disk", 1, limited,
      [](Input in, T t) { return sort_by_key(in, t.on_disk()); });
  add("join on disk", 1, limited, [](Input in, T t) { return join(in, keys(t), t.on_disk()); });
  add("top_by on disk", 0.125, limited,
      [](Input in, T t) { return top_by(in, t.records / 8, &Record::second, t.on_disk()); });
}

inline std::vector<Operation> all() {
  std::vector<Operation> operations;
  add_operations<true>(operations);
  add_operations<false>(operations);
  return operations;
}

}  // namespace every_operation
