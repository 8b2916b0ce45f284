// Variance, covariance and correlation, from sums of distances to an origin near the mean.
//
// Sums of the values themselves would lose the answer to cancellation, and a running mean costs a
// division for each value. The origin is the first value, and moves to the mean
// whenever the count reaches or passes a power of two from 16 on. The sum of squares is therefore
// never more than a small multiple of the one about the true mean.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../base/attributes.hpp"
#include "../meta/traits.hpp"
#include "fold.hpp"
#include "numbers.hpp"
#include "sums.hpp"

namespace mapside::detail {

// One variable. Integers are subtracted as integers, so that large ones keep their low digits.
// Distances of doubles are multiplied by a power of two, 1 for ordinary data, that keeps their
// squares from overflowing or vanishing.
template <class T>
class Axis {
  template <class U>
  struct OriginFor : std::type_identity<RealOf<U>> {};
  template <Integer U>
  struct OriginFor<U> : std::conditional<(sizeof(U) <= 4), std::int64_t, WordOf<U>> {};

 public:
  using Real = RealOf<T>;
  using Origin = typename OriginFor<T>::type;

  explicit Axis(Origin first) noexcept : origin_(first) {
    if constexpr (!Integer<T>) sum_ = squares_ = first * 0;  // NaN, unless it is finite.
    if constexpr (scaled) unit_ = 1;
  }

  [[nodiscard]] MAPSIDE_ALWAYS_INLINE Real distance(Origin value) const noexcept {
    if constexpr (scaled) {
      return (value - origin_) * unit_;
    } else if constexpr (sizeof(T) <= 4) {
      return static_cast<Real>(value - origin_);
    } else {
      using Unsigned = typename WordsFor<T>::Unsigned;
      const Unsigned ahead = static_cast<Unsigned>(value) - static_cast<Unsigned>(origin_);
      const auto shorter = static_cast<typename WordsFor<T>::Signed>(ahead);
      if ((shorter < 0) == (value < origin_)) [[likely]]
        return static_cast<Real>(shorter);
      return value < origin_ ? -static_cast<Real>(0 - ahead) : static_cast<Real>(ahead);
    }
  }

  // Adds a value and returns its distance. `dependent` is a sum that scales with the distances.
  template <class... Dependent>
  MAPSIDE_ALWAYS_INLINE Real add(Origin value, Dependent&... dependent) noexcept {
    Real offset = distance(value);
    if constexpr (scaled) {
      if (!holds(value, offset)) [[unlikely]] {
        [[maybe_unused]] const int change = rescale(magnitude_with(value));
        ((dependent = std::ldexp(dependent, change)), ...);
        offset = far_distance(value);
      }
    }
    add_distance(offset);
    return offset;
  }

  // Whether a distance can be added as it is. False may also mean that all values are equal.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool plainly_holds(
      [[maybe_unused]] Real offset) const noexcept {
    if constexpr (std::same_as<T, double>) {
      // The range of holds(), in one comparison.
      constexpr auto least = std::bit_cast<std::uint64_t>(0x1p-300);
      constexpr auto most = std::bit_cast<std::uint64_t>(0x1p300);
      return std::bit_cast<std::uint64_t>(squares_ + offset * offset) - least < most - least;
    } else {
      return !scaled;
    }
  }

  MAPSIDE_ALWAYS_INLINE void add_distance(Real offset) noexcept {
    sum_ += offset;
    squares_ += offset * offset;
  }

  [[nodiscard]] Origin origin() const noexcept { return origin_; }

  // Gives two axes one unit, in which each other's origins can be measured. Returns the powers of
  // two that their distances were multiplied by.
  std::pair<int, int> share_unit([[maybe_unused]] Axis& other) noexcept {
    if constexpr (scaled) {
      if (unit_ != other.unit_ || !holds(other.origin_, distance(other.origin_))) {
        const int magnitude =
            (std::max)(magnitude_with(other.origin_), other.magnitude_with(origin_));
        return {rescale(magnitude), other.rescale(magnitude)};
      }
    }
    return {0, 0};
  }

  [[nodiscard]] Origin mean(Real count) const noexcept { return ahead_by(sum_ / count); }

  // The mean of both axes' values. They must share a unit.
  [[nodiscard]] Origin mean(Real count, const Axis& other, Real other_count) const noexcept {
    return ahead_by((sum_ + other.sum_ + other_count * far_distance(other.origin_)) /
                    (count + other_count));
  }

  // Returns the distance that the origin moved.
  Real move_to(Origin origin, Real count) noexcept {
    const Real step = far_distance(origin);
    const Real sum = sum_ - count * step;
    squares_ -= step * (sum_ + sum);
    sum_ = sum;
    origin_ = origin;
    return step;
  }

  // The two must share an origin and a unit.
  void absorb(const Axis& other) noexcept {
    sum_ += other.sum_;
    squares_ += other.squares_;
  }

  [[nodiscard]] Real sum() const noexcept { return sum_; }

  // The count times the sum of squared distances from the mean, in the axis's unit.
  [[nodiscard]] Real spread(Real count) const noexcept {
    const Real spread = count * squares_ - sum_ * sum_;
    return spread < 0 ? 0 : spread;
  }

  // A distance in the axis's unit is the true one times 2^scale().
  [[nodiscard]] int scale() const noexcept {
    if constexpr (scaled) {
      return unit_ == 1 ? 0 : std::ilogb(unit_);
    } else {
      return 0;
    }
  }

  void write(Writer& out) const {
    out.write(origin_, static_cast<std::int16_t>(scale()), sum_, squares_);
  }

  static Axis read(Reader& in, const char* kind) {
    Axis axis(in.read<Origin>());
    const int scale = in.read<std::int16_t>();
    axis.sum_ = in.read<Real>();
    axis.squares_ = in.read<Real>();
    check_state(scaled ? std::abs(scale) <= widest_scale : scale == 0, kind);
    if constexpr (Integer<T>) {
      detail::check_state(axis.origin_ == static_cast<Origin>(static_cast<T>(axis.origin_)) &&
                              std::isfinite(axis.sum_) && std::isfinite(axis.squares_),
                          kind);
    }
    if constexpr (scaled) axis.unit_ = std::ldexp(Real{1}, scale);
    return axis;
  }

 private:
  static constexpr bool scaled = std::same_as<T, Real>;
  static constexpr int widest_scale = std::numeric_limits<Real>::max_exponent - 24;

  // The product of two axes' spreads must be finite too.
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool holds(Origin value, Real offset) const noexcept {
    const Real squares = squares_ + offset * offset;
    return squares < Real{0x1p300} && (squares > Real{0x1p-300} || value == origin_);
  }

  // As distance, also where the subtraction overflows.
  [[nodiscard]] Real far_distance(Origin value) const noexcept {
    if constexpr (scaled) {
      if (unit_ < 1) return value * unit_ - origin_ * unit_;
    }
    return distance(value);
  }

  // The binary exponent of the largest true distance, once `value` is among them.
  [[nodiscard]] MAPSIDE_COLD int magnitude_with(Origin value) const noexcept {
    int magnitude = -widest_scale;
    if (const Real apart = value - origin_; apart != 0)
      magnitude = std::isfinite(apart) ? std::ilogb(apart) : widest_scale;
    if (squares_ > 0 && std::isfinite(squares_))
      magnitude = (std::max)(magnitude, std::ilogb(squares_) / 2 - scale());
    return std::clamp(magnitude, -widest_scale, widest_scale);
  }

  MAPSIDE_COLD int rescale(int magnitude) noexcept {
    const int change = -magnitude - scale();
    unit_ = std::ldexp(Real{1}, -magnitude);
    sum_ = std::ldexp(sum_, change);
    squares_ = std::ldexp(squares_, 2 * change);
    return change;
  }

  // The origin that is nearest to this far from the present one; or the present one, if rounding
  // would take it out of range.
  [[nodiscard]] Origin ahead_by(Real offset) const noexcept {
    if constexpr (Integer<T>) {
      using Unsigned = typename WordsFor<T>::Unsigned;
      const Real length = std::abs(offset) + Real{0.5};
      if (!(length < detail::power_of_two<Real>(8 * sizeof(Unsigned)))) return origin_;
      const auto step = static_cast<Unsigned>(length);
      const auto origin =
          static_cast<Origin>(static_cast<Unsigned>(origin_) + (offset < 0 ? 0 - step : step));
      const bool fits = (origin < origin_) == (offset < 0) &&
                        origin == static_cast<Origin>(static_cast<T>(origin));
      return fits ? origin : origin_;
    } else {
      Real origin = origin_ + offset;
      if constexpr (scaled) {
        origin = unit_ < 1 ? (origin_ * unit_ + offset) / unit_ : origin_ + offset / unit_;
      }
      return std::isfinite(origin) ? origin : origin_;
    }
  }

  Origin origin_;
  Real sum_ = 0;
  Real squares_ = 0;
  MAPSIDE_NO_UNIQUE_ADDRESS std::conditional_t<scaled, Real, Ignored> unit_{};
};

MAPSIDE_ALWAYS_INLINE constexpr bool time_to_centre(std::uint64_t count) noexcept {
  return (count & (count - 1)) + (count & 15) == 0;
}

constexpr bool time_to_centre(std::uint64_t count, std::uint64_t more) noexcept {
  return count + more >= 16 && ((count + more) ^ count) > count;
}

template <class T>
struct Moments {
  using mapside_state = Moments;
  using Real = RealOf<T>;

  MAPSIDE_ALWAYS_INLINE void add(T value) noexcept {
    axis.add(value);
    if (time_to_centre(++count)) [[unlikely]]
      centre();
  }

  void merge(Moments later) noexcept {
    axis.share_unit(later.axis);
    if (time_to_centre(count, later.count))
      axis.move_to(axis.mean(size(), later.axis, later.size()), size());
    later.axis.move_to(axis.origin(), later.size());
    axis.absorb(later.axis);
    count += later.count;
  }

  MAPSIDE_NOINLINE void centre() noexcept { axis.move_to(axis.mean(size()), size()); }
  [[nodiscard]] Real size() const noexcept { return static_cast<Real>(count); }

  void write(Writer& out) const {
    out.write(count);
    axis.write(out);
  }

  static Moments read(Reader& in) {
    const auto count = in.read<std::uint64_t>();
    check_state(count != 0, "variance");
    return {count, Axis<T>::read(in, "variance")};
  }

  static std::string format_name() { return "moments<" + detail::format_name<T>() + ">"; }

  std::uint64_t count;
  Axis<T> axis;
};

template <class Real>
double times_power_of_two(Real value, int exponent) noexcept {
  return static_cast<double>(exponent == 0 ? value : std::ldexp(value, exponent));
}

// Divides by the count less `Lost`. The root is taken before the unit is removed, so that a
// deviation is finite even where the variance is not.
template <unsigned Lost, bool Root>
struct VarianceFold : NumberFold<Moments, Kind::variance> {
  template <class T>
  MAPSIDE_ALWAYS_INLINE static Moments<T> create(T value) noexcept {
    return {1, Axis<T>(value)};
  }

  template <class T>
  static double finish(const Moments<T>& state) noexcept {
    if (state.count <= Lost) return std::numeric_limits<double>::quiet_NaN();
    const auto variance = state.axis.spread(state.size()) / (state.size() * (state.size() - Lost));
    return Root ? detail::times_power_of_two(std::sqrt(variance), -state.axis.scale())
                : detail::times_power_of_two(variance, -2 * state.axis.scale());
  }
};

template <class X, class Y>
struct CoMoments {
  using mapside_state = CoMoments;
  using Real = std::common_type_t<RealOf<X>, RealOf<Y>>;

  MAPSIDE_ALWAYS_INLINE void add(X x_value, Y y_value) noexcept {
    const auto x_distance = x.distance(x_value);
    const auto y_distance = y.distance(y_value);
    if (x.plainly_holds(x_distance) && y.plainly_holds(y_distance)) [[likely]] {
      products += x_distance * y_distance;
      x.add_distance(x_distance);
      y.add_distance(y_distance);
    } else {
      add_with_rescaling(x_value, y_value);
    }
    if (time_to_centre(++count)) [[unlikely]]
      centre();
  }

  MAPSIDE_NOINLINE void add_with_rescaling(X x_value, Y y_value) noexcept {
    const Real x_distance = x.add(x_value, products);
    const Real y_distance = y.add(y_value, products);
    products += x_distance * y_distance;
  }

  void merge(CoMoments later) noexcept {
    const auto [x_change, later_x_change] = x.share_unit(later.x);
    const auto [y_change, later_y_change] = y.share_unit(later.y);
    if ((x_change | y_change | later_x_change | later_y_change) != 0) {
      products = std::ldexp(products, x_change + y_change);
      later.products = std::ldexp(later.products, later_x_change + later_y_change);
    }
    if (time_to_centre(count, later.count)) {
      move_to(x.mean(size<X>(), later.x, later.template size<X>()),
              y.mean(size<Y>(), later.y, later.template size<Y>()));
    }
    later.move_to(x.origin(), y.origin());
    x.absorb(later.x);
    y.absorb(later.y);
    products += later.products;
    count += later.count;
  }

  void move_to(typename Axis<X>::Origin x_origin, typename Axis<Y>::Origin y_origin) noexcept {
    products -= x.move_to(x_origin, size<X>()) * y.sum();
    products -= y.move_to(y_origin, size<Y>()) * x.sum();
  }

  MAPSIDE_NOINLINE void centre() noexcept { move_to(x.mean(size<X>()), y.mean(size<Y>())); }

  template <class T = Real>
  [[nodiscard]] RealOf<T> size() const noexcept {
    return static_cast<RealOf<T>>(count);
  }

  void write(Writer& out) const {
    out.write(count);
    x.write(out);
    y.write(out);
    out.write(products);
  }

  static CoMoments read(Reader& in) {
    const auto count = in.read<std::uint64_t>();
    check_state(count != 0, "covariance");
    return {count, Axis<X>::read(in, "covariance"), Axis<Y>::read(in, "covariance"),
            in.read<Real>()};
  }

  static std::string format_name() {
    return "co_moments<" + detail::format_name<X>() + "," + detail::format_name<Y>() + ">";
  }

  std::uint64_t count;
  Axis<X> x;
  Axis<Y> y;
  Real products = 0;
};

// An item is a tuple of two numbers.
template <bool Normalised>
struct CovarianceFold : BasicFold<Kind::covariance> {
  template <class Item>
  static consteval Fault fault() {
    return Number<std::remove_cvref_t<std::tuple_element_t<0, Item>>> &&
                   Number<std::remove_cvref_t<std::tuple_element_t<1, Item>>>
               ? Fault::none
               : Fault::not_number;
  }

  template <class X, class Y>
  MAPSIDE_ALWAYS_INLINE static auto create(const std::tuple<X, Y>& item) noexcept {
    using PlainX = std::remove_cvref_t<X>;
    using PlainY = std::remove_cvref_t<Y>;
    return CoMoments<PlainX, PlainY>{1, Axis<PlainX>(std::get<0>(item)),
                                     Axis<PlainY>(std::get<1>(item))};
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE static void add(State& state, const Item& item) noexcept {
    state.add(std::get<0>(item), std::get<1>(item));
  }

  template <class State>
  static void merge(State& state, const State& later) noexcept {
    state.merge(later);
  }

  template <class X, class Y>
  static double finish(const CoMoments<X, Y>& state) noexcept {
    if (state.count < 2) return std::numeric_limits<double>::quiet_NaN();
    const auto n = state.size();
    const auto joint = n * state.products - state.x.sum() * state.y.sum();
    if constexpr (Normalised) {
      const auto spreads =
          state.x.spread(state.template size<X>()) * state.y.spread(state.template size<Y>());
      if (!(spreads > 0)) return std::numeric_limits<double>::quiet_NaN();
      return std::clamp(static_cast<double>(joint / std::sqrt(spreads)), -1.0, 1.0);
    } else {
      return detail::times_power_of_two(joint / (n * (n - 1)), -state.x.scale() - state.y.scale());
    }
  }
};

}  // namespace mapside::detail
