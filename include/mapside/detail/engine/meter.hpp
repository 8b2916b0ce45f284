// Meter: counts a worker's records down to its next review, and watches what its table owns.
//
// New keys and merged values are charged as they come. A callback may add any amount to a
// combiner, so a table whose combiners can grow is also weighed now and then: more often as it
// nears its budget, and otherwise seldom enough that weighing costs little for each record.
#pragma once

#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>

#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../codec/scale.hpp"

namespace mapside::detail {

// The heap memory of a table's entries.
struct TableWeight {
  [[nodiscard]] std::size_t total() const noexcept { return keys + combiners; }

  void add_combiner(std::size_t bytes) noexcept {
    combiners += bytes;
    heaviest = larger(heaviest, bytes);
  }

  std::size_t keys = 0;
  std::size_t combiners = 0;
  std::size_t heaviest = 0;
};

// A combiner that owns no more after many values than after a few.
template <class C>
inline constexpr bool settles = Scale::weightless<C>;
template <class C>
inline constexpr bool settles<std::optional<C>> = settles<C>;
template <class... Cs>
inline constexpr bool settles<std::tuple<Cs...>> = (settles<Cs> && ...);

class Meter {
 public:
  // Returns whether a review is due.
  MAPSIDE_ALWAYS_INLINE bool count(std::size_t records) noexcept {
    return (left_ -= records) == 0 || alarmed_;
  }

  // How many records may come before the next review.
  [[nodiscard]] std::size_t left() const noexcept { return left_; }

  // Brings the review forward to the end of this record.
  void alarm() noexcept { alarmed_ = true; }
  [[nodiscard]] bool alarmed() const noexcept { return alarmed_; }

  MAPSIDE_ALWAYS_INLINE void charge(std::size_t bytes) noexcept {
    if ((estimate_ += bytes) > budget_) alarm();
  }

  // For an empty table. `leisure` is how many records may pass for each entry that a weighing
  // visits, or 0 if the combiners cannot grow.
  void reset(std::size_t budget, std::size_t leisure) noexcept {
    budget_ = budget;
    leisure_ = leisure;
    estimate_ = weighed_ = records_ = since_weighed_ = 0;
    gap_ = leisure == 0 || budget == unbounded ? unbounded : 4 * leisure;
  }

  [[nodiscard]] std::size_t budget() const noexcept { return budget_; }

  // Until the next reset, the table may weigh so much.
  void allow(std::size_t bytes) noexcept { budget_ = bytes / 3 * 4; }

  // A review begins by taking the records since the last one,
  std::size_t take_records() noexcept {
    const std::size_t records = std::exchange(stride_, left_) - left_;
    since_weighed_ += records;
    return records;
  }

  // and ends by setting the next.
  MAPSIDE_UNTYPED void review_within(std::size_t records) noexcept {
    stride_ = left_ = bounded(gap_ - smaller(gap_, since_weighed_), 1, records);
    alarmed_ = false;
  }

  [[nodiscard]] bool wants_weighing() const noexcept {
    return estimate_ > budget_ || since_weighed_ >= gap_;
  }

  // Returns whether the table is too heavy. The margin keeps the next weighing some way off.
  MAPSIDE_UNTYPED bool weighed(std::size_t bytes, std::size_t entries) noexcept {
    const std::size_t elapsed = larger(std::exchange(since_weighed_, 0), 1);
    records_ += elapsed;
    if (gap_ != unbounded) {
      const std::size_t bytes_per_record =
          1 + larger((bytes - smaller(bytes, weighed_)) / elapsed, bytes / records_);
      const std::size_t affordable = leisure_ * larger(entries + bytes / 256, 1024);
      gap_ = bounded((budget_ - smaller(budget_, bytes)) / bytes_per_record, 1,
                     smaller((leisure_ == 1 ? 2 : 4) * gap_, affordable));
    }
    estimate_ = weighed_ = bytes;
    return bytes > budget_ / 4 * 3;
  }

 private:
  std::size_t left_ = 1;
  bool alarmed_ = false;
  std::size_t stride_ = 1;

  std::size_t budget_ = unbounded;
  std::size_t estimate_ = 0;
  std::size_t weighed_ = 0;
  std::size_t leisure_ = 0;
  std::size_t records_ = 0;
  std::size_t since_weighed_ = 0;
  std::size_t gap_ = unbounded;
};

// A parameter, or a local that is returned by name, may live in the caller's memory and be stored
// there at every step. A local that is returned through this can stay in registers.
template <class Iterator>
MAPSIDE_ALWAYS_INLINE inline Iterator handed_back(Iterator& at) {
  return std::move(at);
}

// Feeds `count` elements to consume(at, run), with the owner's reviews in between. It returns the
// iterator past what it took, and lowers `run` if it stops early.
template <class Owner, class Iterator, class Consume>
MAPSIDE_ALWAYS_INLINE inline Iterator between_reviews(Owner& owner, Iterator at, std::size_t count,
                                                      const Consume& consume) {
  while (count != 0) {
    std::size_t run = detail::smaller(count, owner.meter.left());
    at = consume(std::move(at), run);
    count -= run;
    if (owner.meter.count(run)) owner.review();
  }
  return at;
}

}  // namespace mapside::detail
