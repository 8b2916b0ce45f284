// The tables of the queries that are derived from TPC-H, as files and as loaded rows.
//
// Each query is one template. From files it gets rows of just its own columns. Loaded, it gets the
// rows that all eight share.
#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <mapside/csv.hpp>
#include <mapside/mapside.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "../support/answers.hpp"

namespace tpch {

using namespace mapside;
using namespace std::chrono_literals;

using Money = Decimal<2>;
using Day = std::chrono::sys_days;
using Text = std::string_view;

inline constexpr Money one{.units = 100};
inline constexpr auto first = [](const auto& pair) -> const auto& { return pair.first; };
inline constexpr auto second = [](const auto& pair) -> const auto& { return pair.second; };

template <class Rows>
using RowOf = std::ranges::range_value_t<Rows>;

// A directory of .csv files with headers, or of the reference generator's .tbl files.
struct Files {
  template <class Row, class... Names>
  [[nodiscard]] auto read(const std::string& table, Names... names) const {
    const auto barred = directory / (table + ".tbl");
    const bool bars = std::filesystem::exists(barred);
    return from_csv<Row>(bars ? barred : directory / (table + ".csv"),
                         {.separator = bars ? '|' : ',', .header = !bars},
                         position_of(table, names)...);
  }

  static std::size_t position_of(Text table, Text column);

  std::filesystem::path directory;
};

struct Tables {
  struct Nation {
    int nationkey;
    std::string name;
  };
  struct Supplier {
    int suppkey, nationkey;
    std::string name;
  };
  struct Customer {
    int custkey;
    std::string name, mktsegment;
  };
  struct Order {
    int orderkey, custkey, shippriority;
    Money totalprice;
    Day orderdate;
    std::string orderstatus, orderpriority, comment;
  };
  struct Line {
    int orderkey, suppkey;
    Money quantity, extendedprice, discount, tax;
    Day shipdate, commitdate, receiptdate;
    char returnflag, linestatus;
    std::string shipmode;
  };

  explicit Tables(const Files& files);

  std::vector<Nation> nations;
  std::vector<Supplier> suppliers;
  std::vector<Customer> customers;
  std::vector<Order> orders;
  std::vector<Line> lines;
};

struct Query {
  int number;
  Answer (*from_files)(const Files&);
  Answer (*from_rows)(const Tables&);
};

extern const Query q1, q3, q4, q6, q12, q13, q18, q21;

}  // namespace tpch
