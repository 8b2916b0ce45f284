// Questions shaped like ClickBench's GROUP BYs, on loaded rows, for compare.py. Most answers are
// the ten greatest rows, and a key breaks their ties.
#include <map>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>

#include "../../examples/support/program.hpp"
#include "../support/answers.hpp"
#include "hits.hpp"

namespace clicks {
namespace {

using namespace mapside;
using Hits = std::vector<Hit>;

auto searches(const Hits& hits) {
  return filtered(hits, [](const Hit& hit) { return !hit.phrase.empty(); });
}

template <class T>
auto cells_of(const T& part) {
  if constexpr (requires { std::tuple_size<T>::value; }) {
    return std::apply([](const auto&... each) { return std::tuple_cat(cells_of(each)...); }, part);
  } else {
    return std::tie(part);
  }
}

// By the first cell of the value, and then by the key.
Answer top_ten(const auto& result) {
  const auto rank = [](const auto& row) {
    return std::tie(std::get<0>(cells_of(row.second)), row.first);
  };
  Answer answer;
  for (const auto& row : top_by(result, 10, rank))
    std::apply([&](const auto&... cells) { answer.add(cells...); }, cells_of(row));
  return answer;
}

Answer size_of(const auto& result) {
  Answer answer;
  answer.add(result.size());
  return answer;
}

const auto users = agg::distinct_count(&Hit::user);

std::map<std::string, Answer (*)(const Hits&)> questions() {
  return {
      {"hits by advert",
       [](const Hits& hits) {
         const auto advertised = filtered(hits, [](const Hit& hit) { return hit.advert != 0; });
         return top_ten(count_by_key(keyed(advertised, &Hit::advert)));
       }},
      {"hits by user",
       [](const Hits& hits) { return top_ten(count_by_key(keyed(hits, &Hit::user))); }},
      {"hits by phrase",
       [](const Hits& hits) { return top_ten(count_by_key(keyed(searches(hits), &Hit::phrase))); }},
      {"hits by engine and phrase",
       [](const Hits& hits) {
         return top_ten(count_by_key(keyed(searches(hits), members(&Hit::engine, &Hit::phrase))));
       }},
      {"hits by user and phrase",
       [](const Hits& hits) {
         return top_ten(count_by_key(keyed(hits, members(&Hit::user, &Hit::phrase))));
       }},
      {"hits by URL",
       [](const Hits& hits) { return top_ten(count_by_key(keyed(hits, &Hit::url))); }},
      {"hits and least URL by phrase",
       [](const Hits& hits) {
         return top_ten(aggregate_by_key(keyed(searches(hits), &Hit::phrase),
                                         agg::all(agg::count(), agg::min(&Hit::url))));
       }},
      {"distinct users",
       [](const Hits& hits) {
         return size_of(distinct(hits | std::views::transform(&Hit::user)));
       }},
      {"distinct phrases",
       [](const Hits& hits) {
         return size_of(distinct(hits | std::views::transform(&Hit::phrase)));
       }},
      {"distinct users by region",
       [](const Hits& hits) {
         return top_ten(aggregate_by_key(keyed(hits, &Hit::region), users));
       }},
      {"four answers by region",
       [](const Hits& hits) {
         return top_ten(aggregate_by_key(
             keyed(hits, &Hit::region),
             agg::all(agg::count(), agg::sum(&Hit::advert), agg::mean(&Hit::width), users)));
       }},
      {"distinct users by model",
       [](const Hits& hits) {
         const auto phones = filtered(hits, [](const Hit& hit) { return !hit.model.empty(); });
         return top_ten(aggregate_by_key(keyed(phones, &Hit::model), users));
       }},
      {"distinct users by phrase",
       [](const Hits& hits) {
         return top_ten(aggregate_by_key(keyed(searches(hits), &Hit::phrase), users));
       }},
      {"distinct URLs by site",
       [](const Hits& hits) {
         return top_ten(aggregate_by_key(keyed(hits, &Hit::site), agg::distinct_count(&Hit::url)));
       }},
      {"commonest URL by site",
       [](const Hits& hits) {
         const auto popular = filtered(hits, [](const Hit& hit) { return hit.site < 10; });
         return top_ten(aggregate_by_key(keyed(popular, &Hit::site), agg::mode(&Hit::url)));
       }},
  };
}

void write(const Hits& hits, const std::string& path) {
  const auto row = members(&Hit::user, &Hit::site, &Hit::region, &Hit::width, &Hit::advert,
                           &Hit::engine, &Hit::url, &Hit::phrase, &Hit::model);
  to_csv(hits | std::views::transform(row),
         {"person", "site", "region", "width", "advert", "engine", "url", "phrase", "model"}, path);
}

void run(const Arguments& given) {
  if (given.size() < 3 || (given[1] != "write" && given[1] != "once" && given[1] != "time"))
    throw std::invalid_argument("usage: bench_clicks ROWS (write PATH | once|time QUESTION...)");
  const Hits hits = generate(parse_count(given[0]));
  if (given[1] == "write") return write(hits, given[2]);
  const auto known = questions();
  for (const std::string& name : Arguments(given.begin() + 2, given.end())) {
    if (!known.contains(name)) throw std::invalid_argument("there is no question '" + name + "'");
    report(name, given[1] == "once", [&] { return known.at(name)(hits); });
  }
}

}  // namespace
}  // namespace clicks

int main(int argc, char** argv) { return run_program(argc, argv, clicks::run); }
