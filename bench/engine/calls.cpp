// Ordinary calls: small and middling inputs with default options, called again and again, beside a
// one-thread loop over Boost's map.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "../support/harness.hpp"
#include "../support/loops.hpp"

namespace {

constexpr std::size_t records_in_all = 800000;

// Many different inputs, so that the branch predictor cannot learn one.
template <class KeyOf, class Loop, class Call>
void add_calls(std::vector<Race>& races, const std::string& name, std::size_t count,
               std::uint64_t keys, KeyOf key_of, Loop loop, Call call) {
  const auto make = [=] {
    std::vector<Records<decltype(key_of(0))>> inputs;
    while (inputs.size() * count < records_in_all / 4)
      inputs.push_back(records_of(count, key_of, uniform(keys), inputs.size())());
    return inputs;
  };
  const auto each = [count](auto run) {
    return [=](const auto& inputs) {
      Digest digest;
      for (std::size_t i = 0; i < records_in_all / count; ++i)
        digest.rows += run(inputs[i % inputs.size()]).size();
      return digest;
    };
  };
  Workload(races, name + ' ' + std::to_string(count) + " over " + std::to_string(keys),
           records_in_all, make)
      .add("boost", each(loop))
      .add("mapside", each(call));
}

}  // namespace

int main(int argc, char** argv) {
  const auto sums = sum_loop<boost::unordered_flat_map>;
  const auto groups = group_loop<boost::unordered_flat_map>;
  std::vector<Race> races;
  for (const std::size_t count : {120U, 3000U, 40000U, 400000U}) {
    for (const std::size_t keys : {count / 57, count / 2, 100 * count}) {
      add_calls(races, "sum u64", count, keys, random_word, sums, reduce_on(0));
      add_calls(races, "sum string", count, keys, random_text, sums, reduce_on(0));
      add_calls(races, "group u64", count, keys, random_word, groups, group_on(0));
      add_calls(races, "group string", count, keys, random_text, groups, group_on(0));
    }
  }
  return run_races(argc, argv, races, 2, true, false);
}
