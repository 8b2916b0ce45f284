// The tables of db-benchmark, generated from its description.
//
// Columns are kept in a raw form that peers.py reads too: int32 codes from 1, with 0 for
// null, and doubles, with NaN for null.
//
//   id1 id2 id4 id5    uniform over K values          v1, v2   integers up to 5 and up to 15
//   id3 id6            uniform over rows / K values   v3       0 to 100, with six decimals
//   x_small x_medium x_big, x_v1    the left side of the joins
//   small medium big, small_v2 ...  the right sides, of rows / 1e6, rows / 1e3 and rows distinct
//                                   keys, of which nine in ten are on the left
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <map>
#include <numeric>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "../support/digest.hpp"

struct Variant {
  std::string_view name;
  std::size_t groups = 100;  // K.
  std::size_t null_percent = 0;
  bool sorted = false;
};

class Tables {
 public:
  using Codes = std::vector<std::int32_t>;
  using Reals = std::vector<double>;

  // With a directory, columns are read from the files that save() has put there.
  Tables(Variant variant, std::size_t rows, std::filesystem::path directory)
      : variant_(variant), rows_(rows), directory_(std::move(directory)) {}

  [[nodiscard]] std::string_view variant() const { return variant_.name; }

  template <class T>
  std::vector<T> column(const std::string& name) {
    if (!directory_.empty()) return read<T>(directory_ / name);
    const auto& made = std::get<Named<T>>(columns_);
    if (!made.contains(name))
      name.starts_with("id") || name.starts_with('v') ? make_groups() : make_joins();
    return made.at(name);
  }

  void save(const std::filesystem::path& directory, bool with_joins) {
    make_groups();
    if (with_joins) make_joins();
    for (const auto& [name, values] : codes()) write(directory / name, values);
    for (const auto& [name, values] : reals()) write(directory / name, values);
  }

 private:
  template <class T>
  using Named = std::map<std::string, std::vector<T>>;

  Named<std::int32_t>& codes() { return std::get<0>(columns_); }
  Named<double>& reals() { return std::get<1>(columns_); }

  std::size_t below(std::size_t limit) { return (scramble(++state_) >> 32) * limit >> 32; }

  void shuffle(Codes& values) {
    for (std::size_t i = values.size(); i > 1; --i) std::swap(values[i - 1], values[below(i)]);
  }

  Codes permutation(std::size_t count) {
    Codes values(count);
    std::iota(values.begin(), values.end(), 1);
    shuffle(values);
    return values;
  }

  Codes uniform_codes(std::size_t limit) {
    Codes values(rows_);
    for (auto& value : values) value = static_cast<std::int32_t>(1 + below(limit));
    return values;
  }

  Reals uniform_reals(std::size_t count) {
    Reals values(count);
    for (double& value : values) value = static_cast<double>(below(100000000)) / 1e6;
    return values;
  }

  // A share of the distinct keys becomes null, wherever they occur.
  void blank_keys(Codes& keys, std::size_t limit) {
    if (variant_.null_percent == 0) return;
    std::vector<bool> blank(limit + 1);
    const Codes chosen = permutation(limit);
    for (std::size_t i = 0; i < limit * variant_.null_percent / 100; ++i)
      blank[static_cast<std::size_t>(chosen[i])] = true;
    for (auto& key : keys) key = blank[static_cast<std::size_t>(key)] ? 0 : key;
  }

  template <class T>
  std::vector<T> with_nulls(std::vector<T> values) {
    if (variant_.null_percent == 0) return values;
    for (T& value : values) {
      if (below(100) < variant_.null_percent) value = std::numeric_limits<T>::quiet_NaN();
    }
    return values;
  }

  // The value columns are independent of the keys, so only the keys need to be sorted.
  template <std::size_t N>
  void sort_rows(const std::array<const char*, N>& names) {
    if (!variant_.sorted) return;
    std::array<Codes*, N> keys{};
    for (std::size_t k = 0; k < N; ++k) keys[k] = &codes().at(names[k]);
    std::vector<std::array<std::int32_t, N>> rows(keys[0]->size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t k = 0; k < N; ++k) rows[i][k] = (*keys[k])[i];
    }
    std::ranges::sort(rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t k = 0; k < N; ++k) (*keys[k])[i] = rows[i][k];
    }
  }

  void make_groups() {
    state_ = 0;
    const std::array ids{"id1", "id2", "id3", "id4", "id5", "id6"};
    for (std::size_t k = 0; k < ids.size(); ++k) {
      const std::size_t limit =
          k % 3 == 2 ? std::max<std::size_t>(rows_ / variant_.groups, 1) : variant_.groups;
      blank_keys(codes()[ids[k]] = uniform_codes(limit), limit);
    }
    sort_rows(ids);
    codes()["v1"] = with_nulls(uniform_codes(5));
    codes()["v2"] = with_nulls(uniform_codes(15));
    reals()["v3"] = with_nulls(uniform_reals(rows_));
  }

  void make_joins() {
    state_ = std::uint64_t{1} << 48;
    const std::pair<std::string, std::size_t> sides[] = {
        {"small", rows_ / 1000000}, {"medium", rows_ / 1000}, {"big", rows_}};
    for (const auto& [name, wanted] : sides) {
      const std::size_t count = std::max<std::size_t>(wanted, 10);
      // The left side has the first `count` keys, and the right side the last.
      const Codes keys = permutation(count + count / 10);
      Codes& left = codes()["x_" + name] = Codes(rows_);
      for (std::size_t i = 0; i < rows_; ++i) left[i] = keys[count == rows_ ? i : below(count)];
      blank_keys(left, keys.size());
      Codes& right = codes()[name] = Codes(keys.rbegin(), keys.rend() - std::ssize(keys) / 11);
      shuffle(right);
      sort_rows(std::array{name.c_str()});
      reals()[name + "_v2"] = uniform_reals(right.size());
    }
    sort_rows(std::array{"x_small", "x_medium", "x_big"});
    reals()["x_v1"] = with_nulls(uniform_reals(rows_));
  }

  template <class T>
  static std::vector<T> read(const std::filesystem::path& path) {
    std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
    if (!std::ifstream(path, std::ios::binary)
             .read(reinterpret_cast<char*>(values.data()),
                   static_cast<std::streamsize>(values.size() * sizeof(T))))
      throw std::runtime_error("cannot read " + path.string());
    return values;
  }

  template <class T>
  static void write(const std::filesystem::path& path, const std::vector<T>& values) {
    if (!std::ofstream(path, std::ios::binary)
             .write(reinterpret_cast<const char*>(values.data()),
                    static_cast<std::streamsize>(values.size() * sizeof(T)))
             .flush())
      throw std::runtime_error("cannot write " + path.string());
  }

  Variant variant_;
  std::size_t rows_;
  std::filesystem::path directory_;
  std::uint64_t state_ = 0;
  std::tuple<Named<std::int32_t>, Named<double>> columns_;
};
