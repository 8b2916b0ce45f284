// approx_distinct_count: HyperLogLog (Flajolet, Fusy, Gandouet and Meunier), with a sparse form
// for few values (after Heule, Nunkesser and Hall) and Ertl's estimator, which needs no tables.
//
// The state depends only on the set of hashes: it is sparse exactly while that has few codes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numbers>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "../../compact_buffer.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "fold.hpp"
#include "sketch_hash.hpp"

namespace mapside::detail {

// How many registers hold each rank.
using RankCounts = std::array<std::uint32_t, 64>;

// `precision` is the base-2 logarithm of the number of registers. T is the type counted.
template <class T>
class HyperLogLog {
  // A code is a hash's first 25 bits, then 6 bits for the rank of the others.
  static constexpr unsigned code_precision = 25;

 public:
  using mapside_state = HyperLogLog;

  MAPSIDE_ALWAYS_INLINE void add(std::uint64_t hash, unsigned precision) {
    if (registers_.empty()) {
      add_code(static_cast<std::uint32_t>(hash >> (64 - code_precision)) << 6 |
                   rank_after(hash, code_precision),
               precision);
    } else {
      raise(static_cast<std::size_t>(hash >> (64 - precision)), rank_after(hash, precision));
    }
  }

  void merge(HyperLogLog&& later, unsigned precision) {
    if (registers_.empty() && !later.registers_.empty()) std::swap(*this, later);
    for (const std::uint32_t code : later.codes_) add_code(code, precision);
    for (std::size_t i = 0; i < later.registers_.size(); ++i) raise(i, later.registers_[i]);
  }

  // Empty while it is sparse.
  [[nodiscard]] const std::vector<std::uint8_t>& registers() const noexcept { return registers_; }

  [[nodiscard]] RankCounts count_ranks() const noexcept {
    RankCounts histogram{};
    for (const std::uint8_t rank : registers_) ++histogram[rank];
    return histogram;
  }

  [[nodiscard]] double estimate(unsigned precision) const noexcept {
    return registers_.empty() ? static_cast<double>(codes_.size())
                              : estimate(precision, count_ranks());
  }

  [[nodiscard]] double estimate(unsigned precision, const RankCounts& histogram) const noexcept {
    const auto size = static_cast<double>(registers_.size());
    // Registers that saturate 64 bits of hash are too rare to need Ertl's other correction.
    double harmonic = 0;
    for (std::size_t rank = 65 - precision; rank != 0; --rank)
      harmonic = (harmonic + histogram[rank]) / 2;
    harmonic += size * sigma(histogram[0] / size);
    return size * size / (2 * std::numbers::ln2 * harmonic);
  }

  [[nodiscard]] bool suits(unsigned precision) const noexcept {
    return registers_.empty() ? codes_.size() < most_codes(precision)
                              : registers_.size() == std::size_t{1} << precision;
  }

  [[nodiscard]] std::size_t heap_bytes() const {
    return Scale::weigh(codes_) + Scale::weigh(registers_);
  }

  void write(Writer& out) const { out.write(codes_, registers_); }

  static HyperLogLog read(Reader& in) {
    HyperLogLog sketch;
    const auto& codes = sketch.codes_ = in.read<CompactBuffer<std::uint32_t>>();
    const auto& registers = sketch.registers_ = in.read<std::vector<std::uint8_t>>();
    bool valid = codes.empty() ? std::has_single_bit(registers.size()) : registers.empty();
    for (std::size_t i = 0; i < codes.size(); ++i) {
      valid = valid && codes[i] >> 31 == 0 && (codes[i] & 63) - 1 <= 64 - code_precision &&
              (i == 0 || codes[i - 1] < codes[i]);
    }
    if (!registers.empty()) {
      const int highest = *std::max_element(registers.begin(), registers.end());
      valid = valid && highest != 0 && highest < 64 &&
              highest <= 65 - std::countr_zero(registers.size());
    }
    check_state(valid, "approx_distinct_count");
    return sketch;
  }

  static std::string format_name() { return "hyperloglog<" + detail::format_name<T>() + ">"; }

 private:
  static std::size_t most_codes(unsigned precision) noexcept {
    return smaller((std::size_t{1} << precision) / 4, 1024);
  }

  // The position, from 1, of the first set bit after the hash's first `skipped`.
  MAPSIDE_ALWAYS_INLINE static std::uint8_t rank_after(std::uint64_t hash,
                                                       unsigned skipped) noexcept {
    return static_cast<std::uint8_t>(
        std::countl_zero(hash << skipped | std::uint64_t{1} << (skipped - 1)) + 1);
  }

  // What the empty registers weigh, from their share of all, which is below 1.
  static double sigma(double share) noexcept {
    double sum = share;
    for (double weight = 1; share > 0x1p-100; weight *= 2) {
      share *= share;
      sum += share * weight;
    }
    return sum;
  }

  MAPSIDE_ALWAYS_INLINE void raise(std::size_t index, std::uint8_t rank) noexcept {
    registers_[index] = (std::max)(registers_[index], rank);
  }

  void raise_for_code(std::uint32_t code, unsigned precision) noexcept {
    const std::uint64_t head = std::uint64_t{code >> 6} << (64 - code_precision);
    const unsigned rank = head << precision != 0 ? rank_after(head, precision)
                                                 : code_precision - precision + (code & 63);
    raise(static_cast<std::size_t>(head >> (64 - precision)), static_cast<std::uint8_t>(rank));
  }

  void add_code(std::uint32_t code, unsigned precision) {
    if (!registers_.empty()) return raise_for_code(code, precision);
    // A binary search whose steps do not branch on the data.
    const std::uint32_t* const codes = codes_.data();
    std::size_t at = 0;
    std::size_t width = codes_.size();
    for (; width > 1; width -= width / 2) at += codes[at + width / 2] <= code ? width / 2 : 0;
    if (width == 1) {
      if (codes[at] == code) return;
      if (codes[at] < code) ++at;
    }
    if (codes_.size() + 1 == most_codes(precision)) {
      registers_.resize(std::size_t{1} << precision);
      for (const std::uint32_t kept : codes_) raise_for_code(kept, precision);
      codes_ = CompactBuffer<std::uint32_t>();
      return raise_for_code(code, precision);
    }
    codes_.push_back(code);
    std::copy_backward(codes_.begin() + at, codes_.end() - 1, codes_.end());
    codes_[at] = code;
  }

  CompactBuffer<std::uint32_t> codes_;  // Ascending. Empty once there are registers.
  std::vector<std::uint8_t> registers_;
};

// The parameter is the relative standard error.
class ApproxDistinctFold : public BasicFold<Kind::approx_distinct_count, double> {
 public:
  static constexpr bool answers_empty = true;
  static constexpr double least_error = 0.0003;

  // The standard error is 1.04 / sqrt(registers), if there are not too few of them.
  explicit ApproxDistinctFold(double error) noexcept {
    parameters = std::tuple(error);
    while (error * error * (1U << precision_) < 1.04 * 1.04) ++precision_;
  }

  template <class Item>
  static consteval Fault fault() {
    return detail::key_fault<Item>();
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE HyperLogLog<Owned<Item>> create(const Item& item) const {
    HyperLogLog<Owned<Item>> sketch;
    add(sketch, item);
    return sketch;
  }

  template <class T, class Item>
  MAPSIDE_ALWAYS_INLINE void add(HyperLogLog<T>& sketch, const Item& item) const {
    SketchHash hash;
    hash.absorb<T>(item);
    sketch.add(hash.value(), precision_);
  }

  template <class T>
  void merge(HyperLogLog<T>& sketch, HyperLogLog<T>&& later) const {
    sketch.merge(std::move(later), precision_);
  }

  template <class T>
  [[nodiscard]] double finish(const HyperLogLog<T>& sketch) const noexcept {
    return sketch.estimate(precision_);
  }

  template <class Sketch>
  [[nodiscard]] Sketch open(Sealed<Kind::approx_distinct_count, Sketch, double> sealed) const {
    Sketch sketch = BasicFold::open(std::move(sealed));
    detail::check_state(sketch.suits(precision_), "approx_distinct_count");
    return sketch;
  }

 protected:
  unsigned precision_ = 7;
};

}  // namespace mapside::detail
