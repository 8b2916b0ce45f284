// approx_quantile: DDSketch (Masson, Rim and Lee), which counts the values in buckets whose width
// is proportional to their distance from zero.
//
// A bucket is a double's exponent and first `precision` bits of fraction. That takes more buckets
// than a logarithm would, but is quicker and the same on every machine. No bucket is ever
// collapsed, so the error holds for every quantile; the range of double bounds their number.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "../../append_only_map.hpp"
#include "../../compact_buffer.hpp"
#include "../base/attributes.hpp"
#include "boxed.hpp"
#include "fold.hpp"
#include "numbers.hpp"
#include "quantiles.hpp"

namespace mapside::detail {

// Buckets ascend with their values: 0 is zero, and a negative value's is its magnitude's, negated.
template <class Real>
class DdSketch {
  static constexpr std::size_t longest_list = 32;
  static constexpr std::int64_t infinite_exponent = 2047 + 64;

  // It depends on Real so that only a program with a sketch compiles the containers below.
  using Count = std::enable_if_t<std::is_floating_point_v<Real>, std::uint64_t>;
  using Bucket = std::pair<std::int64_t, Count>;  // Its index and its count.

 public:
  using mapside_state = DdSketch;

  MAPSIDE_ALWAYS_INLINE void add(Real value, unsigned precision) {
    add_to(bucket_of(value, precision), 1);
  }

  void merge(DdSketch&& later) {
    if (!counts_ && later.counts_) std::swap(*this, later);
    for (const std::int64_t index : later.list_) add_to(index, 1);
    if (later.counts_) {
      for (const auto& [index, count] : *later.counts_) add_to(index, count);
    }
  }

  template <std::size_t N>
  [[nodiscard]] std::array<double, N> quantiles(std::array<double, N> fractions,
                                                unsigned precision) const {
    const std::vector<Bucket> buckets = sorted_buckets();
    std::uint64_t total = 0;
    for (const Bucket& bucket : buckets) total += bucket.second;
    for (double& fraction : fractions) {
      const QuantilePosition position(fraction, total);
      std::size_t at = 0;
      std::uint64_t through = buckets[0].second;
      while (through <= position.index && at + 1 < buckets.size()) through += buckets[++at].second;
      const bool straddles = through == position.index + 1 && at + 1 < buckets.size();
      fraction = detail::interpolate(value_of(buckets[at].first, precision),
                                     value_of(buckets[straddles ? at + 1 : at].first, precision),
                                     position.weight);
    }
    return fractions;
  }

  [[nodiscard]] bool suits(unsigned precision) const noexcept {
    const auto valid = [infinity = infinite_exponent << precision](std::int64_t index) {
      return -infinity <= index && index <= infinity + 1;
    };
    if (!counts_) return std::all_of(list_.begin(), list_.end(), valid);
    return std::all_of(counts_->begin(), counts_->end(),
                       [&](const auto& bucket) { return valid(bucket.first); });
  }

  [[nodiscard]] std::size_t heap_bytes() const {
    return counts_ ? sizeof *counts_ + allocation_overhead + Scale::weigh(*counts_)
                   : Scale::weigh(list_);
  }

  void write(Writer& out) const { out.write(sorted_buckets()); }

  static DdSketch read(Reader& in) {
    const auto buckets = in.read<std::vector<Bucket>>();
    detail::check_state(!buckets.empty(), "approx_quantile");
    DdSketch sketch;
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < buckets.size(); ++i) {
      const auto [index, count] = buckets[i];
      detail::check_state(count != 0 && !detail::add_wrapping(total, count) &&
                              (i == 0 || buckets[i - 1].first < index),
                          "approx_quantile");
      sketch.add_to(index, count);
    }
    return sketch;
  }

  static std::string format_name() { return "dd_sketch"; }

  // Exponents are raised by 64, which leaves room to normalise subnormal values.
  MAPSIDE_ALWAYS_INLINE static std::int64_t bucket_of(Real value, unsigned precision) noexcept {
    const Real magnitude = std::abs(value);
    const unsigned dropped = 52 - precision;
    std::int64_t index = 0;
    if (magnitude >= (std::numeric_limits<Real>::min)()) [[likely]] {
      index = (std::bit_cast<std::int64_t>(magnitude) >> dropped) + (std::int64_t{64} << precision);
    } else if (std::isnan(value)) {
      return (infinite_exponent << precision) + 1;
    } else {
      index = std::bit_cast<std::int64_t>(magnitude * 0x1p64) >> dropped;
    }
    return value < 0 ? -index : index;
  }

  // The harmonic mean of the bucket's ends, which is relatively as far from one as from the other.
  static Real value_of(std::int64_t index, unsigned precision) noexcept {
    if (index == 0) return 0;
    if (index > infinite_exponent << precision) return std::numeric_limits<Real>::quiet_NaN();
    const std::int64_t magnitude = index < 0 ? -index : index;
    const std::int64_t steps = std::int64_t{1} << precision;
    const auto low = static_cast<Real>(steps + magnitude % steps);
    const Real value =
        std::ldexp(2 * low * (low + 1) / (2 * low + 1),
                   static_cast<int>(magnitude / steps) - 64 - 1023 - static_cast<int>(precision));
    return index < 0 ? -value : value;
  }

  [[nodiscard]] std::vector<Bucket> sorted_buckets() const {
    std::vector<Bucket> buckets;
    buckets.reserve(counts_ ? counts_->size() : list_.size());
    if (counts_) buckets.assign(counts_->begin(), counts_->end());
    for (const std::int64_t index : list_) buckets.emplace_back(index, 1);
    std::sort(buckets.begin(), buckets.end());
    std::size_t kept = 0;
    for (std::size_t i = 1; i < buckets.size(); ++i) {
      if (buckets[i].first == buckets[kept].first) {
        buckets[kept].second += buckets[i].second;
      } else {
        buckets[++kept] = buckets[i];
      }
    }
    buckets.resize(kept + 1);
    return buckets;
  }

 private:
  MAPSIDE_ALWAYS_INLINE void add_to(std::int64_t index, std::uint64_t count) {
    if (counts_) {
      counts_->try_emplace(index, std::uint64_t{0}).first->second += count;
    } else {
      add_to_few(index, count);
    }
  }

  MAPSIDE_NOINLINE void add_to_few(std::int64_t index, std::uint64_t count) {
    if (count <= longest_list - list_.size()) {
      for (; count != 0; --count) list_.push_back(index);
      return;
    }
    decltype(counts_) counts;
    counts.get_or_create()[index] = count;
    for (const std::int64_t listed : list_) ++(*counts)[listed];
    counts_ = std::move(counts);
    list_ = CompactBuffer<std::make_signed_t<Count>>();
  }

  CompactBuffer<std::make_signed_t<Count>>
      list_;  // The bucket of each value, until there are counts.
  Boxed<AppendOnlyMap<std::int64_t, Count>> counts_;
};

inline constexpr double least_quantile_error = 1e-9;

// The parameters are the fractions and the relative error.
template <class Answer, class Asked = Fractions<Answer>,
          Kind Made = Asked::several ? Kind::approx_quantiles : Kind::approx_quantile>
class ApproxQuantileFold : public BasicFold<Made, typename Asked::Stored, double> {
 public:
  // A bucket's value is within 1 / (2^(precision + 1) + 1) of everything in it.
  ApproxQuantileFold(const Answer& given, double error) : fractions_(given) {
    this->parameters = std::tuple(fractions_.stored(), error);
    while (error * static_cast<double>(std::uint64_t{2} << precision_) < 1) ++precision_;
  }

  template <class Item>
  static consteval Fault fault() {
    return Number<Item> ? Fault::none : Fault::not_number;
  }

  template <class T, class Real = double>
  MAPSIDE_ALWAYS_INLINE DdSketch<Real> create(T value) const {
    DdSketch<Real> sketch;
    add(sketch, value);
    return sketch;
  }

  template <class Sketch, class T>
  MAPSIDE_ALWAYS_INLINE void add(Sketch& sketch, T value) const {
    sketch.add(static_cast<double>(value), precision_);
  }

  template <class Real>
  static void merge(DdSketch<Real>& sketch, DdSketch<Real>&& later) {
    sketch.merge(std::move(later));
  }

  template <class Sketch>
  [[nodiscard]] Answer finish(const Sketch& sketch) const {
    return Asked::answer(sketch.quantiles(fractions_.each, precision_));
  }

  template <class Sketch>
  [[nodiscard]] Sketch open(Sealed<Made, Sketch, typename Asked::Stored, double> sealed) const {
    Sketch sketch = ApproxQuantileFold::BasicFold::open(std::move(sealed));
    detail::check_state(sketch.suits(precision_), "approx_quantile");
    return sketch;
  }

 protected:
  Asked fractions_;
  unsigned precision_ = 0;
};

}  // namespace mapside::detail
