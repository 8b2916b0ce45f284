// Counts, sums and means. No partial result overflows, so only the answer has to fit.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "../../decimal.hpp"
#include "../base/attributes.hpp"
#include "../base/errors.hpp"
#include "../keys/key_forms.hpp"
#include "../meta/time_types.hpp"
#include "../meta/traits.hpp"
#include "fold.hpp"
#include "numbers.hpp"

namespace mapside::detail {

template <class T>
[[noreturn]] void fail_sum() {
  fail<std::overflow_error>(
      "mapside: agg::sum overflowed {} bits; project the values to double, or use agg::exact_sum",
      {8 * sizeof(T)});
}

// Packed, so that the state of 32-bit values makes a table entry of 16 bytes with a 32-bit key.
#pragma pack(push, 4)

// The total is low + wraps * 2^(the bits of a word), for up to 2^63 values.
template <Integer T>
struct IntegerTotal {
  using mapside_state = IntegerTotal;
  using Word = WordOf<T>;
  using Wraps = std::conditional_t<sizeof(T) <= 4, std::int32_t, std::int64_t>;

  // `Often` avoids the branch, for totals that are expected to wrap.
  template <bool Often = false>
  MAPSIDE_ALWAYS_INLINE void add(Word value) noexcept {
    Word sum = low;
    const bool wrapped = detail::add_wrapping(sum, value);
    low = sum;
    if constexpr (Often) {
      add_wraps(Wraps{wrapped} * (1 - 2 * Wraps{detail::is_negative(value)}));
    } else if (wrapped) [[unlikely]] {
      add_wraps(detail::is_negative(value) ? -1 : 1);
    }
  }

  void merge(const IntegerTotal& later) noexcept {
    add(later.low);
    add_wraps(later.wraps);
  }

  // Implicit, for code that takes the combiner of agg::sum for a number.
  operator Word() const {
    if (wraps != 0) detail::fail_sum<Word>();
    return low;
  }

  [[nodiscard]] double divided_by(std::uint64_t count) const noexcept {
    constexpr Word exact = Word{1} << 53;
    if (wraps == 0 && low < exact && (!has_sign<T> || low > 0 - exact) && count >> 53 == 0)
      return static_cast<double>(low) / static_cast<double>(count);
    constexpr int fraction_bits = 128;
    LongInteger<4 + sizeof(Word) / 8> total;
    total.add(Word{low}, fraction_bits);
    total.add(Wraps{wraps}, fraction_bits + 8 * sizeof(Word));
    return total.rounded(-fraction_bits, count);
  }

  void write(Writer& out) const { out.write(Word{low}, std::int64_t{wraps}); }

  static IntegerTotal read(Reader& in) {
    const auto low = in.read<Word>();
    const auto wraps = in.read<std::int64_t>();
    detail::check_state(std::in_range<Wraps>(wraps) && (has_sign<T> || wraps >= 0), "sum");
    return {low, static_cast<Wraps>(wraps)};
  }

  static std::string format_name() { return "integer_total<" + detail::format_name<T>() + ">"; }

  Word low = 0;
  Wraps wraps = 0;

 private:
  MAPSIDE_ALWAYS_INLINE void add_wraps(Wraps more) noexcept {
    using Unsigned = std::make_unsigned_t<Wraps>;
    wraps = static_cast<Wraps>(static_cast<Unsigned>(wraps) + static_cast<Unsigned>(more));
  }
};

#pragma pack(pop)

// The total is sum + error, where `error` gathers what the additions rounded away.
//
// Once the total nears overflow or meets a value that is not finite, `sum` is NaN for good and
// `error` is the whole total times 2^-64, which no count of finite values can overflow.
template <std::floating_point Real>
struct RealTotal {
  using mapside_state = RealTotal;
  static constexpr Real limit =
      detail::power_of_two<Real>(std::numeric_limits<Real>::max_exponent - 2);
  static constexpr Real shrink = detail::power_of_two<Real>(-64);

  template <bool Often = false>
  MAPSIDE_ALWAYS_INLINE void add(Real value) noexcept {
    // Stored before the branch, or GCC stores both members at once and the next sum waits for both.
    const Real before = sum;
    sum += value;
    if (std::abs(sum) < limit) [[likely]] {
      error += detail::rounding_error(before, value, sum);
    } else {
      add_shrunk(before, value * shrink);
    }
  }

  void merge(const RealTotal& later) noexcept {
    if (std::isnan(later.sum)) return add_shrunk(sum, later.error);
    add(later.sum);
    error += std::isnan(sum) ? later.error * shrink : later.error;
  }

  operator Real() const noexcept { return std::isnan(sum) ? error / shrink : sum + error; }

  [[nodiscard]] double divided_by(std::uint64_t count) const noexcept {
    const auto n = static_cast<Real>(count);
    if (std::isnan(sum)) return static_cast<double>(error / n / shrink);
    // Dividing the rounded total would round twice, and miss the mean of equal values.
    const Real quotient = (sum + error) / n;
    return static_cast<double>(quotient + (std::fma(-quotient, n, sum) + error) / n);
  }

  void write(Writer& out) const { out.write(sum, error); }

  static RealTotal read(Reader& in) {
    const RealTotal total{in.read<Real>(), in.read<Real>()};
    detail::check_state(
        std::isnan(total.sum) || (std::abs(total.sum) < limit && std::isfinite(total.error)),
        "sum");
    return total;
  }

  static std::string format_name() { return "real_total<" + detail::format_name<Real>() + ">"; }

  Real sum = 0;
  Real error = 0;

 private:
  MAPSIDE_COLD void add_shrunk(Real before, Real value) noexcept {
    error = std::isnan(before) ? error + value : before * shrink + value + error * shrink;
    sum = std::numeric_limits<Real>::quiet_NaN();
  }
};

template <Number T>
consteval auto total_type() {
  if constexpr (Integer<T>) {
    return std::type_identity<IntegerTotal<T>>{};
  } else {
    return std::type_identity<RealTotal<RealOf<T>>>{};
  }
}

template <Number T>
using TotalOf = typename decltype(detail::total_type<T>())::type;

template <class T>
concept SummableDuration = ClockSpan<T> && Number<typename T::rep>;

template <SummableDuration T>
struct DurationTotal {
  using mapside_state = DurationTotal;
  using Rep = typename T::rep;

  MAPSIDE_ALWAYS_INLINE void add(const T& value) noexcept { ticks.add(value.count()); }
  void merge(const DurationTotal& later) noexcept { ticks.merge(later.ticks); }

  operator T() const {
    if constexpr (Integer<Rep>) {
      if (ticks.wraps != 0 || static_cast<Rep>(ticks.low) != ticks.low) {
        fail<std::overflow_error>(
            "mapside: agg::sum overflowed the {} bits of a duration; project the values to a "
            "coarser or floating-point duration",
            {8 * sizeof(Rep)});
      }
      return T(static_cast<Rep>(ticks.low));
    } else {
      return T(static_cast<Rep>(static_cast<RealOf<Rep>>(ticks)));
    }
  }

  void write(Writer& out) const { out.write(ticks); }
  static DurationTotal read(Reader& in) { return {in.read<TotalOf<Rep>>()}; }
  static std::string format_name() { return "duration_total<" + detail::format_name<T>() + ">"; }

  TotalOf<Rep> ticks;
};

template <int Scale>
struct DecimalTotal {
  using mapside_state = DecimalTotal;

  MAPSIDE_ALWAYS_INLINE void add(Decimal<Scale> value) noexcept { units.add(value.units); }
  void merge(const DecimalTotal& later) noexcept { units.merge(later.units); }

  void write(Writer& out) const { out.write(units); }
  static DecimalTotal read(Reader& in) { return {in.read<IntegerTotal<std::int64_t>>()}; }
  static std::string format_name() { return "decimal_total<" + std::to_string(Scale) + ">"; }

  IntegerTotal<std::int64_t> units;
};

// Unsigned sums only grow, so they overflow exactly when a partial sum does, and need one word.
template <class T>
concept UnsignedInteger = Integer<T> && !has_sign<T>;

struct SumFold : BasicFold<Kind::sum> {
  template <class Item>
  static consteval Fault fault() {
    using T = Owned<Item>;
    return Number<T> || requires(T sum) { sum += sum; } ? Fault::none : Fault::not_summable;
  }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static auto create(Item&& item) {
    using T = Owned<Item>;
    if constexpr (UnsignedInteger<T>) {
      return static_cast<WordOf<T>>(item);
    } else if constexpr (Number<T>) {
      TotalOf<T> total;
      total.add(item);
      return total;
    } else if constexpr (is_decimal<T>) {
      return DecimalTotal<decimal_scale<T>>{{item.units}};
    } else if constexpr (SummableDuration<T>) {
      DurationTotal<T> total;
      total.add(item);
      return total;
    } else {
      return detail::own<T>(std::forward<Item>(item));
    }
  }

  template <class State, class Item>
  MAPSIDE_ALWAYS_INLINE static void add(State& total, const Item& item) {
    if constexpr (UnsignedInteger<State>) {
      if (detail::add_wrapping(total, static_cast<State>(item))) [[unlikely]]
        detail::fail_sum<State>();
    } else if constexpr (StoredState<State>) {
      total.add(item);
    } else {
      total += detail::as_stored<State>(item);
    }
  }

  template <class State>
  static void merge(State& total, const State& later) {
    if constexpr (StoredState<State>) {
      total.merge(later);
    } else {
      SumFold::add(total, later);
    }
  }

  template <class T>
  static WordOf<T> finish(IntegerTotal<T> total) {
    return total;
  }
  template <class Real>
  static Real finish(RealTotal<Real> total) {
    return total;
  }
  template <class T>
  static T finish(DurationTotal<T> total) {
    return total;
  }
  template <int Scale>
  static Decimal<Scale> finish(DecimalTotal<Scale> total) {
    return {.units = SumFold::finish(total.units)};
  }
  template <class T>
  static T finish(T total) {
    return total;
  }
};

template <class T>
struct Mean {
  using mapside_state = Mean;

  MAPSIDE_ALWAYS_INLINE void add(T value) noexcept {
    // Timestamps wrap 64 bits every few values.
    total.template add<(sizeof(T) > 4)>(value);
    ++count;
  }

  void merge(const Mean& later) noexcept {
    total.merge(later.total);
    count += later.count;
  }

  void write(Writer& out) const { out.write(count, total); }

  static Mean read(Reader& in) {
    const auto count = in.read<std::uint64_t>();
    check_state(count != 0, "mean");
    return {in.read<TotalOf<T>>(), count};
  }

  static std::string format_name() { return "counted<" + detail::format_name<T>() + ">"; }

  TotalOf<T> total;
  std::uint64_t count = 0;
};

// A fold of numbers whose state is a State<their type> with members add and merge.
template <template <class> class State, Kind Made, class... Parameters>
struct NumberFold : BasicFold<Made, Parameters...> {
  template <class Item>
  static consteval Fault fault() {
    return Number<Item> ? Fault::none : Fault::not_number;
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE static State<T> create(T value) {
    State<T> state;
    state.add(value);
    return state;
  }

  template <class T>
  MAPSIDE_ALWAYS_INLINE static void add(State<T>& state, std::type_identity_t<T> value) {
    state.add(value);
  }

  template <class T>
  static void merge(State<T>& state, State<T>&& later) {
    state.merge(std::move(later));
  }
};

struct MeanFold : NumberFold<Mean, Kind::mean> {
  template <class T>
  static double finish(const Mean<T>& state) {
    return state.total.divided_by(state.count);
  }
};

// An item is Ignored, which counts, or a bool that says whether it does.
struct CountFold : BasicFold<Kind::count> {
  static constexpr bool answers_empty = true;

  MAPSIDE_ALWAYS_INLINE static std::uint64_t create(Ignored /*item*/) noexcept { return 1; }
  MAPSIDE_ALWAYS_INLINE static std::uint64_t create(bool counts) noexcept { return counts; }

  template <class Item>
  MAPSIDE_ALWAYS_INLINE static void add(std::uint64_t& count, Item item) noexcept {
    count += CountFold::create(item);
  }

  static void merge(std::uint64_t& count, std::uint64_t later) noexcept { count += later; }

  static std::size_t finish(std::uint64_t count) {
    if (!std::in_range<std::size_t>(count))
      fail<std::overflow_error>("mapside: agg::count overflowed std::size_t");
    return static_cast<std::size_t>(count);
  }
};

}  // namespace mapside::detail
