// Answers questions about the files in a directory, for compare.py.
#include <map>
#include <mapside/compressed.hpp>
#include <mapside/csv.hpp>
#include <mapside/json.hpp>
#include <mapside/mapside.hpp>
#include <mapside/parquet.hpp>

#include "../../examples/support/program.hpp"
#include "../support/answers.hpp"

namespace {

using namespace mapside;
using Text = std::optional<std::string_view>;
using Questions = std::map<std::string, std::function<Answer()>>;

struct Event {
  std::string_view kind;
  Text operation;
  Text collection;
  std::string_view did;
  std::int64_t time;

  [[nodiscard]] bool creates() const { return kind == "commit" && operation == "create"; }
};

// The cells of a row, at any depth.
void add_cells(std::vector<std::string>& row, const auto& value) {
  using T = std::remove_cvref_t<decltype(value)>;
  if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply([&](const auto&... parts) { (add_cells(row, parts), ...); }, value);
  } else if constexpr (requires { value.has_value(); }) {
    value ? add_cells(row, *value) : add_cells(row, std::string("None"));
  } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
    for (const auto& item : value) add_cells(row, item);
  } else {
    row.push_back(Answer::printed(value));
  }
}

Answer answer_of(const auto& rows) {
  Answer answer;
  for (const auto& row : rows) add_cells(answer.rows.emplace_back(), row);
  return answer;
}

// The three rows with the greatest values, and then keys.
Answer top_three(auto result) {
  const auto ranked = std::move(result).map_values(
      [](const auto& key, const auto& value) { return std::pair(value, key); });
  return answer_of(top_by_value(ranked, 3) | std::views::values);
}

// JSONBench's five.
void add_event_questions(Questions& questions, const std::string& prefix, const auto& files) {
  const auto events = from_json_lines<Event>(files, "kind", "commit.operation", "commit.collection",
                                             "did", "time_us");
  const auto posts = [=] {
    return keyed(filtered(std::remove_const_t<decltype(events)>(events),
                          [](const Event& event) {
                            return event.creates() && event.collection == "app.bsky.feed.post";
                          }),
                 &Event::did, &Event::time);
  };
  questions[prefix + " 1"] = [=] {
    const auto collection = [](const auto& row) { return std::get<0>(row); };
    return top_three(
        count_by_key(keyed(from_json_lines<Text>(files, "commit.collection"), collection)));
  };
  questions[prefix + " 2"] = [=] {
    return top_three(
        aggregate_by_key(keyed(filtered(events, &Event::creates), &Event::collection, &Event::did),
                         agg::all(agg::count(), agg::distinct_count())));
  };
  questions[prefix + " 3"] = [=] {
    const auto is_feed = [](const Event& event) {
      return event.creates() && (event.collection == "app.bsky.feed.post" ||
                                 event.collection == "app.bsky.feed.repost" ||
                                 event.collection == "app.bsky.feed.like");
    };
    const auto hour = [](const Event& event) { return event.time / 3'600'000'000 % 24; };
    return top_three(
        count_by_key(keyed(filtered(events, is_feed), members(&Event::collection, hour))));
  };
  questions[prefix + " 4"] = [=] {
    return top_three(aggregate_by_key(posts(), agg::max(std::negate<>())));
  };
  questions[prefix + " 5"] = [=] {
    const auto span = [](const auto& times) {
      return (std::get<1>(times) - std::get<0>(times)) / 1000;
    };
    return top_three(aggregate_by_key(posts(), agg::all(agg::min(), agg::max())).map_values(span));
  };
}

Answer summary(const std::string& path, const Arguments& by, const Arguments& of) {
  const auto rows =
      from_csv<std::vector<std::string_view>, std::vector<std::optional<double>>>(path, by, of);
  return top_three(aggregate_by_key(rows, agg::each(agg::all(agg::sum(), agg::max()))));
}

Questions questions_of(const std::string& directory) {
  Questions questions;
  add_event_questions(questions, "JSON", directory + "/events.jsonl");
  add_event_questions(questions, "JSON in gzip",
                      decompressed(files_matching(directory + "/events-*.gz")));
  const std::string sales = directory + "/sales";
  const auto totals = [](auto rows) {
    return [=] { return top_three(aggregate_by_key(rows, agg::sum())); };
  };
  questions["CSV in gzip"] =
      totals(from_csv<std::string_view, double>(decompressed(sales + ".csv.gz"), "city", "amount"));
  questions["CSV in zstd"] = totals(
      from_csv<std::string_view, double>(decompressed(sales + ".csv.zst"), "city", "amount"));
  for (const auto& [name, path] :
       {std::pair<std::string, std::string>("DuckDB's Parquet", sales + ".parquet"),
        {"pyarrow's Parquet", directory + "/pyarrow.parquet"}}) {
    questions[name + " by customer"] =
        totals(from_parquet<std::int64_t, double>(path, "customer", "amount"));
    questions[name + " by city"] =
        totals(from_parquet<std::string_view, double>(path, "city", "amount"));
  }
  questions["Chosen by city and channel"] = [=] {
    return summary(sales + ".csv", {"city", "channel"}, {"amount", "quantity"});
  };
  questions["Chosen by customer"] = [=] {
    return summary(sales + ".csv", {"customer"}, {"amount", "quantity"});
  };
  return questions;
}

void run(const Arguments& given) {
  if (given.size() < 3 || (given[1] != "once" && given[1] != "time"))
    throw std::invalid_argument("usage: bench_files DIRECTORY once|time QUESTION...");
  const Questions questions = questions_of(given[0]);
  for (const std::string& name : Arguments(given.begin() + 2, given.end())) {
    if (!questions.contains(name))
      throw std::invalid_argument("there is no question '" + name + "'");
    report(name, given[1] == "once", questions.at(name));
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, run); }
