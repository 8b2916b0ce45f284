// Questions shaped like ClickBench's GROUP BYs, on loaded rows. Most answers are the ten greatest
// rows, and a key breaks their ties.
#pragma once

#include <map>
#include <mapside/mapside.hpp>

#include "../support/answers.hpp"
#include "hits.hpp"

namespace clicks {

using namespace mapside;
using Hits = std::vector<Hit>;

inline auto searches(const Hits& hits) {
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
Answer top_ten(const auto& result, const InMemory& place) {
  const auto rank = [](const auto& row) {
    return std::tie(std::get<0>(cells_of(row.second)), row.first);
  };
  Answer answer;
  for (const auto& row : top_by(result, 10, rank, place))
    std::apply([&](const auto&... cells) { answer.add(cells...); }, cells_of(row));
  return answer;
}

Answer size_of(const auto& result) {
  Answer answer;
  answer.add(result.size());
  return answer;
}

inline const auto users = agg::distinct_count(&Hit::user);

inline std::map<std::string, Answer (*)(const Hits&, const InMemory&)> questions() {
  return {
      {"hits by advert",
       [](const Hits& hits, const InMemory& place) {
         const auto advertised = filtered(hits, [](const Hit& hit) { return hit.advert != 0; });
         return top_ten(count_by_key(keyed(advertised, &Hit::advert), place), place);
       }},
      {"hits by user",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(count_by_key(keyed(hits, &Hit::user), place), place);
       }},
      {"hits by phrase",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(count_by_key(keyed(searches(hits), &Hit::phrase), place), place);
       }},
      {"hits by engine and phrase",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(
             count_by_key(keyed(searches(hits), members(&Hit::engine, &Hit::phrase)), place),
             place);
       }},
      {"hits by user and phrase",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(count_by_key(keyed(hits, members(&Hit::user, &Hit::phrase)), place), place);
       }},
      {"hits by URL",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(count_by_key(keyed(hits, &Hit::url), place), place);
       }},
      {"hits and least URL by phrase",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(aggregate_by_key(keyed(searches(hits), &Hit::phrase),
                                         agg::all(agg::count(), agg::min(&Hit::url)), place),
                        place);
       }},
      {"distinct users",
       [](const Hits& hits, const InMemory& place) {
         return size_of(distinct(hits | std::views::transform(&Hit::user), place));
       }},
      {"distinct phrases",
       [](const Hits& hits, const InMemory& place) {
         return size_of(distinct(hits | std::views::transform(&Hit::phrase), place));
       }},
      {"distinct users by region",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(aggregate_by_key(keyed(hits, &Hit::region), users, place), place);
       }},
      {"four answers by region",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(aggregate_by_key(keyed(hits, &Hit::region),
                                         agg::all(agg::count(), agg::sum(&Hit::advert),
                                                  agg::mean(&Hit::width), users),
                                         place),
                        place);
       }},
      {"distinct users by model",
       [](const Hits& hits, const InMemory& place) {
         const auto phones = filtered(hits, [](const Hit& hit) { return !hit.model.empty(); });
         return top_ten(aggregate_by_key(keyed(phones, &Hit::model), users, place), place);
       }},
      {"distinct users by phrase",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(aggregate_by_key(keyed(searches(hits), &Hit::phrase), users, place), place);
       }},
      {"distinct URLs by site",
       [](const Hits& hits, const InMemory& place) {
         return top_ten(
             aggregate_by_key(keyed(hits, &Hit::site), agg::distinct_count(&Hit::url), place),
             place);
       }},
      {"commonest URL by site",
       [](const Hits& hits, const InMemory& place) {
         const auto popular = filtered(hits, [](const Hit& hit) { return hit.site < 10; });
         return top_ten(aggregate_by_key(keyed(popular, &Hit::site), agg::mode(&Hit::url), place),
                        place);
       }},
  };
}

}  // namespace clicks
