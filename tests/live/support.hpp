// The one Live that most of its tests share: lists of numbers, which show a lost, repeated or
// reordered record.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <mapside/live.hpp>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

namespace live_tests {

namespace agg = mapside::agg;

using List = std::vector<int>;
using Lists = std::map<int, List>;
using Records = std::vector<std::pair<int, int>>;

enum class Step { create, merge_value, merge_combiners, finish };
using Hook = std::function<void(Step)>;

// Each callback calls the hook, and does so only after it has spoiled what it may.
inline auto hooked_lists(const Hook& hook) {
  return agg::Aggregate{[hook](int value) { return hook(Step::create), List{value}; },
                        [hook](List list, int value) {
                          list.push_back(value);
                          hook(Step::merge_value);
                          return list;
                        },
                        [hook](List& list, List later) {
                          for (const int value : later) {
                            list.push_back(value);
                            hook(Step::merge_combiners);
                          }
                        },
                        [hook](List&& list) {
                          List answer = std::move(list);
                          hook(Step::finish);
                          return answer;
                        }};
}

inline auto live_lists(const Hook& hook = [](Step) {}) {
  return mapside::live<int, int>(hooked_lists(hook));
}

using LiveLists = decltype(live_lists());
using IsClosed = std::function<bool(int)>;

// Enough adds in a row that the last ones pass the mutex.
inline constexpr int many_adds = mapside::detail::BiasedLock::turns_to_favour + 50;

template <class Result>
auto as_map(const Result& result) {
  return std::map<typename Result::key_type, typename Result::mapped_type>(result.begin(),
                                                                           result.end());
}

inline List numbers_below(int count) {
  List numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

inline void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::thread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
  for (std::thread& thread : threads) thread.join();
}

}  // namespace live_tests
