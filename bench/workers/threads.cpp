// What more threads cost and gain: on even work, and on work whose heavy part lies in one place.
// Also how long cancelling takes.
#include <mapside/mapside.hpp>
#include <ranges>
#include <thread>

#include "../support/data.hpp"
#include "../support/harness.hpp"

namespace {

constexpr std::size_t million = 1000000;
using Numbers = Records<std::uint64_t>;

template <class Make, class Call>
void race(std::vector<Race>& races, const std::string& name, std::size_t records, Make make,
          std::initializer_list<std::size_t> thread_counts, Call call) {
  Workload workload(races, name, records, make);
  for (const std::size_t threads : thread_counts) {
    workload.add("threads " + std::to_string(threads), [=](const auto& data) {
      return call(data, mapside::InMemory{.threads = threads});
    });
  }
}

// About a millisecond.
std::uint64_t costly(std::uint64_t number) {
  for (int i = 0; i < 300000; ++i) number = scramble(number + 1);
  return number;
}

void add_scaling(std::vector<Race>& races) {
  const std::initializer_list<std::size_t> threads{1, 2, 8, 16, 32, 128};
  for (const std::uint64_t keys : {1000U, 100000U, 1000000U, 10000000U}) {
    race(races, "reduce " + std::to_string(keys), 20 * million,
         records_of(20 * million, random_word, uniform(keys)), threads,
         [](const Numbers& records, const auto& place) {
           return mapside::reduce_by_key(records, std::plus<>{}, place);
         });
  }
  const auto grouped = records_of(10 * million, random_word, uniform(million));
  race(races, "group 1000000", 10 * million, grouped, threads,
       [](const Numbers& records, const auto& place) {
         return mapside::group_by_key(records, place);
       });
  race(races, "sort", 10 * million, grouped, threads,
       [](const Numbers& records, const auto& place) {
         return mapside::sort_by_key(records, place);
       });
}

void add_balance(std::vector<Race>& races) {
  for (const std::uint64_t keys : {1000U, 100000U, 1000000U}) {
    for (const std::uint64_t heavy : {0U, 3U}) {
      const auto emit_some = [=](std::uint64_t element, auto& emit) {
        for (std::uint64_t i = 0, count = element / 500 == heavy ? 100000 : 3000; i < count; ++i)
          emit(random_word(scramble(element << 20 | i) % keys), i);
      };
      race(
          races, std::string(heavy == 0 ? "heavy first " : "heavy last ") + std::to_string(keys),
          54500000, [] { return std::views::iota(std::uint64_t{0}, std::uint64_t{2000}); }, {1, 2},
          [=](const auto& elements, const auto& place) {
            return mapside::reduce_by_key(
                mapside::emit_from<std::uint64_t, std::uint64_t>(elements, emit_some),
                std::plus<>{}, place);
          });
    }
  }
  const auto few = records_of(4000, random_word, uniform(200));
  race(races, "costly map_values", 200, few, {1, 2}, [](const Numbers& records, const auto& place) {
    return mapside::reduce_by_key(records, std::plus<>{}, place).map_values(costly);
  });
  race(races, "costly filter", 200, few, {1, 2}, [](const Numbers& records, const auto& place) {
    return mapside::reduce_by_key(records, std::plus<>{}, place).filter([](const auto& row) {
      return costly(row.second) % 2 == 0;
    });
  });
  race(races, "costly finish", 200, few, {1, 2}, [](const Numbers& records, const auto& place) {
    return mapside::aggregate_by_key(
        records, mapside::agg::Aggregate{std::identity{}, std::plus<>{}, std::plus<>{}, &costly},
        place);
  });
  race(races, "one key's join", 16 * million, records_of(4000, random_word, uniform(1)), {1, 2},
       [](const Numbers& records, const auto& place) {
         return mapside::join(records, records, place);
       });
}

// The longest time from setting the flag to the call's end, over several moments of the call.
template <class Call>
auto cancelling(Call call) {
  return [call](const Numbers& records) {
    using Clock = std::chrono::steady_clock;
    Measurement longest;
    for (const int milliseconds : {10, 40, 70, 100, 140, 200}) {
      std::atomic<bool> cancel = false;
      Clock::time_point asked;
      std::thread timer([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
        asked = Clock::now();
        cancel = true;
      });
      try {
        static_cast<void>(call(records, cancel));
      } catch (const mapside::Cancelled&) {
        const std::chrono::duration<double> taken = Clock::now() - asked;
        longest.seconds = std::max(longest.seconds, taken.count());
      }
      timer.join();
    }
    return longest;
  };
}

void add_cancelling(std::vector<Race>& races) {
  const auto in_memory = [](const auto& cancel) {
    return mapside::InMemory{.threads = 2, .cancel = &cancel};
  };
  Workload(races, "cancel", 0, records_of(10 * million, random_word, uniform(million)))
      .add_measured("reduce", cancelling([=](const Numbers& records, const auto& cancel) {
                      return mapside::reduce_by_key(records, std::plus<>{}, in_memory(cancel));
                    }))
      .add_measured("group", cancelling([=](const Numbers& records, const auto& cancel) {
                      return mapside::group_by_key(records, in_memory(cancel));
                    }))
      .add_measured("sort", cancelling([=](const Numbers& records, const auto& cancel) {
                      return mapside::sort_by_key(records, in_memory(cancel));
                    }))
      .add_measured("one key's join",
                    cancelling([=](const Numbers& /*records*/, const auto& cancel) {
                      const Numbers one_key(20000, {1, 1});
                      return mapside::join(one_key, one_key, in_memory(cancel));
                    }));
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Race> races;
  add_scaling(races);
  add_balance(races);
  add_cancelling(races);
  return run_races(argc, argv, races, 2);
}
