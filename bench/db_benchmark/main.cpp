// mapside's side of db-benchmark, on two threads. compare.py runs it beside the peers.
//
//   bench_db_benchmark [--rows=N] [--benchmark_filter=^base/q1/]
//
// The time is the best warm call's. Counters give the first call's time and peak memory, which
// mean most when a process runs one question. For compare.py there are also
//
//   --save=DIRECTORY --variant=NAME [--joins]   writes the variant's columns, and runs nothing
//   --load=DIRECTORY                            reads them, and labels each run with its checksum
//
// String keys and nulls need other column types, and so other builds: -DDB_STRINGS, -DDB_NULLS.
// To compile only some questions, define for example DB_QUESTIONS='"q1 q8"'.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdio>
#include <exception>
#include <mapside/mapside.hpp>
#include <optional>
#include <sstream>

#include "../support/peak_memory.hpp"
#include "tables.hpp"

namespace {

namespace agg = mapside::agg;
using mapside::aggregate_by_key;
using mapside::columns;
using mapside::zip;

#if defined(DB_STRINGS)
constexpr Variant variants[] = {{"strings"}};
using Factor = std::string;
using Integer = std::int32_t;
using Real = double;
#elif defined(DB_NULLS)
constexpr Variant variants[] = {{.name = "nulls", .null_percent = 5}};
using Factor = std::optional<std::int32_t>;
using Integer = std::optional<std::int32_t>;
using Real = std::optional<double>;
#else
constexpr Variant variants[] = {
    {"base"}, {"k2", 2}, {"k10", 10}, {.name = "sorted", .sorted = true}};
using Factor = std::int32_t;
using Integer = std::int32_t;
using Real = double;
#endif

struct Options {
  std::size_t rows = 10000000;
  std::string save;
  std::string load;
  std::string variant;
  bool joins = false;
} options;

template <class T>
constexpr bool is_optional = requires(T value) { value.has_value(); };

// A number, a factor's code, or 0 for null and NaN.
template <class T>
double number_in(const T& value) {
  if constexpr (is_optional<T>) {
    return value ? number_in(*value) : 0;
  } else if constexpr (std::same_as<T, std::string>) {
    return std::stoi(value.substr(2));
  } else {
    return std::isnan(static_cast<double>(value)) ? 0 : static_cast<double>(value);
  }
}

// Calls visit(index, number) for the parts of a tuple, or for a lone value.
template <class T, class Visit>
void for_each_number(const T& value, const Visit& visit) {
  if constexpr (requires { std::tuple_size<T>::value; }) {
    std::size_t index = 0;
    std::apply([&](const auto&... parts) { (visit(index++, number_in(parts)), ...); }, value);
  } else {
    visit(0, number_in(value));
  }
}

// As checksum() in peers.py: the rows, the sum of their weights, and each value column's
// weighted sum. A row's weight comes from its keys and, if order matters, from its position.
template <class Answer>
std::string checksum_of(const Answer& answer, bool ordered) {
  std::vector<long double> sums(2);
  const auto add_row = [&](const auto& key, const auto& value) {
    auto mixed = static_cast<std::int64_t>(ordered ? sums[0] : 0);
    for_each_number(key, [&](std::size_t /*index*/, double code) {
      mixed = (mixed * 31 + static_cast<std::int64_t>(code)) % 1009;
    });
    const auto weight = static_cast<double>(mixed + 1);
    sums[0] += 1;
    sums[1] += weight;
    for_each_number(value, [&](std::size_t index, double number) {
      sums.resize(std::max(sums.size(), index + 3));
      sums[index + 2] += weight * number;
    });
  };
  for (const auto& [key, value] : answer) {
    if constexpr (std::ranges::range<decltype(value)>) {
      for (const auto& element : value) add_row(key, element);
    } else {
      add_row(key, value);
    }
  }
  std::ostringstream text;
  text.precision(17);
  for (const long double sum : sums) text << sum << ' ';
  return text.str();
}

// One question's run: it loads columns, and then times a call on them.
class Run {
 public:
  Run(benchmark::State& state, Tables& tables) : state_(state), tables_(tables) {}

  std::vector<Factor> factor(const std::string& name) {
    return load<Factor, std::int32_t>(name, name == "id3" ? 10 : 3);
  }
  std::vector<Integer> integer(const std::string& name) {
    return load<Integer, std::int32_t>(name);
  }
  std::vector<Real> real(const std::string& name) { return load<Real, double>(name); }

  // The same schedule as the peers': see measure() in support/isolated.py.
  template <class Build>
  void time(const Build& build, bool ordered = false) {
    const PeakMemory peak;
    double best = 0;
    double spent = 0;
    for (int call = 0, last = 7; call <= last; ++call) {
      const auto start = std::chrono::steady_clock::now();
      const auto answer = build();
      const double seconds =
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      if (call == 0) {
        state_.counters["first_ms"] = 1000 * seconds;
        state_.counters["peak_MiB"] = peak.mebibytes();
      } else {
        best = call == 1 ? seconds : std::min(best, seconds);
        if ((spent += seconds) >= 0.7) last = call;
      }
      if (call == last && !options.load.empty()) state_.SetLabel(checksum_of(answer, ordered));
    }
    while (state_.KeepRunning()) state_.SetIterationTime(best);
  }

 private:
  template <class T, class Raw>
  std::vector<T> load(const std::string& name, [[maybe_unused]] std::size_t digits = 0) {
    std::vector<Raw> raw = tables_.column<Raw>(name);
    if constexpr (std::same_as<T, Raw>) {
      return raw;
    } else {
      std::vector<T> values;
      values.reserve(raw.size());
      for (const Raw value : raw) {
        if constexpr (std::same_as<T, std::string>) {
          const std::string number = std::to_string(value);
          values.push_back("id" + std::string(digits - std::min(digits, number.size()), '0') +
                           number);
        } else {
          const bool null = std::is_integral_v<Raw> ? value == 0 : std::isnan(value);
          values.push_back(null ? T() : T(value));
        }
      }
      return values;
    }
  }

  benchmark::State& state_;
  Tables& tables_;
};

template <std::size_t N>
struct Name {
  constexpr Name(const char (&literal)[N]) { std::copy_n(literal, N, text); }

  [[nodiscard]] constexpr bool is_compiled() const {
#ifdef DB_QUESTIONS
    const std::string_view list = " " DB_QUESTIONS " ";
    for (auto at = list.find(text); at != std::string_view::npos; at = list.find(text, at + 1)) {
      if (list[at - 1] == ' ' && list[at + N - 1] == ' ') return true;
    }
    return false;
#else
    return true;
#endif
  }

  char text[N]{};
};

// Only the latest variant's columns are kept.
Tables& tables_of(const Variant& variant) {
  static std::optional<Tables> tables;
  if (!tables || tables->variant() != variant.name)
    tables.emplace(variant, options.rows, options.load);
  return *tables;
}

template <Name name, class Ask>
void question(const Variant& variant, Ask ask) {
  if constexpr (name.is_compiled()) {
    benchmark::RegisterBenchmark((std::string(variant.name) + '/' + name.text).c_str(),
                                 [variant, ask](benchmark::State& state) {
                                   Run run(state, tables_of(variant));
                                   ask(run);
                                 })
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
}

template <std::size_t I>
constexpr auto nth = [](const auto& row) { return std::get<I>(row); };

// As in SQL, nulls give null.
template <class F, class... Ts>
auto lifted(F f, const Ts&... values) {
  if constexpr ((is_optional<Ts> && ...)) {
    return (values && ...) ? std::optional(f(*values...)) : std::nullopt;
  } else {
    return f(values...);
  }
}

// `make(projection)` is an aggregate that would take nulls as values.
template <class Column, class Make>
auto without_nulls(const Column& /*column*/, Make make) {
  if constexpr (is_optional<typename Column::value_type>) {
    return agg::where([](const auto& value) { return value.has_value(); },
                      make([](const auto& value) { return *value; }));
  } else {
    return make(std::identity{});
  }
}

template <class Join>
auto joining(const std::string& right, Join join) {
  return [=](auto& run) {
    const auto left_keys = run.factor("x_" + right), right_keys = run.factor(right);
    const auto v1 = run.real("x_v1"), v2 = run.real(right + "_v2");
    run.time([&] { return join(columns(left_keys, v1), columns(right_keys, v2)); });
  };
}

const mapside::InMemory place{.threads = 2};

void add_questions(const Variant& variant) {
  question<"q1">(variant, [](auto& run) {
    const auto id1 = run.factor("id1");
    const auto v1 = run.integer("v1");
    run.time([&] { return aggregate_by_key(columns(id1, v1), agg::sum(), place); });
  });
  question<"q2">(variant, [](auto& run) {
    const auto id1 = run.factor("id1"), id2 = run.factor("id2");
    const auto v1 = run.integer("v1");
    run.time([&] { return aggregate_by_key(columns(zip(id1, id2), v1), agg::sum(), place); });
  });
  question<"q3">(variant, [](auto& run) {
    const auto id3 = run.factor("id3");
    const auto v1 = run.integer("v1");
    const auto v3 = run.real("v3");
    run.time([&] {
      return aggregate_by_key(columns(id3, zip(v1, v3)),
                              agg::all(agg::sum(nth<0>), agg::mean(nth<1>)), place);
    });
  });
  question<"q4">(variant, [](auto& run) {
    const auto id4 = run.integer("id4"), v1 = run.integer("v1"), v2 = run.integer("v2");
    const auto v3 = run.real("v3");
    run.time([&] {
      return aggregate_by_key(columns(id4, zip(v1, v2, v3)),
                              agg::all(agg::mean(nth<0>), agg::mean(nth<1>), agg::mean(nth<2>)),
                              place);
    });
  });
  question<"q5">(variant, [](auto& run) {
    const auto id6 = run.integer("id6"), v1 = run.integer("v1"), v2 = run.integer("v2");
    const auto v3 = run.real("v3");
    run.time([&] {
      return aggregate_by_key(columns(id6, zip(v1, v2, v3)),
                              agg::all(agg::sum(nth<0>), agg::sum(nth<1>), agg::sum(nth<2>)),
                              place);
    });
  });
  question<"q6">(variant, [](auto& run) {
    const auto id4 = run.integer("id4"), id5 = run.integer("id5");
    const auto v3 = run.real("v3");
    run.time([&] {
      return aggregate_by_key(columns(zip(id4, id5), v3), agg::all(agg::median(), agg::stddev()),
                              place);
    });
  });
  question<"q7">(variant, [](auto& run) {
    const auto id3 = run.factor("id3");
    const auto v1 = run.integer("v1"), v2 = run.integer("v2");
    run.time([&] {
      return aggregate_by_key(columns(id3, zip(v1, v2)),
                              agg::all(agg::max(nth<0>), agg::min(nth<1>)), place)
          .map_values(
              [](const auto& ends) { return lifted(std::minus{}, nth<0>(ends), nth<1>(ends)); });
    });
  });
  question<"q8">(variant, [](auto& run) {
    const auto id6 = run.integer("id6");
    const auto v3 = run.real("v3");
    const auto largest = without_nulls(v3, [](auto value) { return agg::top_k(2, value); });
    run.time([&] { return aggregate_by_key(columns(id6, v3), largest, place); });
  });
  question<"q9">(variant, [](auto& run) {
    const auto id2 = run.factor("id2");
    const auto id4 = run.integer("id4"), v1 = run.integer("v1"), v2 = run.integer("v2");
    run.time([&] {
      return aggregate_by_key(columns(zip(id2, id4), zip(v1, v2)), agg::correlation(nth<0>, nth<1>),
                              place)
          .map_values([](const auto& r) { return lifted(std::multiplies{}, r, r); });
    });
  });
  question<"q10">(variant, [](auto& run) {
    const auto id1 = run.factor("id1"), id2 = run.factor("id2"), id3 = run.factor("id3");
    const auto id4 = run.integer("id4"), id5 = run.integer("id5"), id6 = run.integer("id6");
    const auto v3 = run.real("v3");
    run.time([&] {
      return aggregate_by_key(columns(zip(id1, id2, id3, id4, id5, id6), v3),
                              agg::all(agg::sum(), agg::count()), place);
    });
  });

  const auto inner = [](const auto& left, const auto& right) {
    return mapside::join(left, right, place);
  };
  const auto outer = [](const auto& left, const auto& right) {
    return mapside::left_outer_join(left, right, place);
  };
  question<"join_small">(variant, joining("small", inner));
  question<"join_medium">(variant, joining("medium", inner));
  question<"left_join">(variant, joining("medium", outer));
  question<"join_big">(variant, joining("big", inner));

  question<"sort">(variant, [](auto& run) {
    const auto id3 = run.factor("id3");
    const auto v3 = run.real("v3");
    run.time([&] { return mapside::sort_by_key(columns(id3, v3), place); }, true);
  });
  question<"distinct">(variant, [](auto& run) {
    const auto id3 = run.factor("id3");
    const auto v2 = run.integer("v2");
    const auto count = without_nulls(v2, [](auto value) { return agg::distinct_count(value); });
    run.time([&] { return aggregate_by_key(columns(id3, v2), count, place); });
  });
}

void read_option(const std::string& argument) {
  const std::string value = argument.substr(argument.find('=') + 1);
  if (argument.starts_with("--rows=")) {
    const double rows = std::stod(value);
    if (!(rows >= 10 && rows <= 1e9)) throw std::invalid_argument("--rows must be 10 to 1e9");
    options.rows = static_cast<std::size_t>(rows);
  } else if (argument.starts_with("--save=")) {
    options.save = value;
  } else if (argument.starts_with("--load=")) {
    options.load = value;
  } else if (argument.starts_with("--variant=")) {
    options.variant = value;
  } else if (argument == "--joins") {
    options.joins = true;
  } else {
    throw std::invalid_argument("unknown option " + argument);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  for (int i = 1; i < argc; ++i) read_option(argv[i]);
  if (!options.save.empty()) {
    const auto* const variant = std::ranges::find(variants, options.variant, &Variant::name);
    if (variant == std::end(variants))
      throw std::invalid_argument("this build has no variant '" + options.variant + "'");
    tables_of(*variant).save(options.save, options.joins);
    return 0;
  }
  for (const Variant& variant : variants) add_questions(variant);
  return benchmark::RunSpecifiedBenchmarks() == 0 ? 1 : 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 2;
}
