// Filtered: the elements of a range that pass a test, which runs once for each.
//
// An operation reads it once, through a reader (see elements.hpp) that wraps the range's own.
#pragma once

#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include "../alloc/array.hpp"
#include "../alloc/pages.hpp"
#include "../base/attributes.hpp"
#include "../base/sizes.hpp"
#include "../base/tuning.hpp"
#include "../meta/invoke.hpp"
#include "../meta/traits.hpp"
#include "../os/prefetch.hpp"
#include "../workers/place.hpp"
#include "elements.hpp"
#include "lifetimes.hpp"
#include "rank_share.hpp"
#include "run_iterator.hpp"

namespace mapside::detail {

// Walks the elements that an array of pointers leads to.
template <class T>
struct ChosenIterator {
  using value_type = std::remove_cv_t<T>;
  using difference_type = std::ptrdiff_t;

  MAPSIDE_ALWAYS_INLINE T& operator*() const noexcept { return **at; }
  MAPSIDE_ALWAYS_INLINE ChosenIterator& operator++() noexcept {
    ++at;
    return *this;
  }
  ChosenIterator operator++(int) noexcept { return {at++}; }
  friend bool operator==(ChosenIterator, ChosenIterator) = default;

  T* const* at = nullptr;
};

// Whether the elements of a run are all there at once. A range's may each take the last one's
// place.
template <class Reader>
inline constexpr bool has_whole_runs = true;
template <class Range>
inline constexpr bool has_whole_runs<MultiPassElements<Range>> = stays<Range&> == Stays::elements;

template <class Inner, class Keep>
class FilteredElements {
  // An item's records are not known, so it must be worth a task: a block of the range's elements.
  static constexpr bool in_blocks = Inner::counts_elements && !Inner::serial;

 public:
  static constexpr bool serial = Inner::serial;
  static constexpr bool counts_elements = Inner::counts_elements && serial;
  static constexpr bool limits_slices = LimitsSlices<Inner>;

  struct Slice {
    std::vector<typename Inner::Slice> parts;
    std::size_t items = 0;
  };

  FilteredElements(Inner inner, const Keep& keep, const ReadTerms& terms)
      : inner_(std::move(inner)),
        keep_(detail::address_of(keep)),
        block_(in_blocks ? terms.block : 1),
        cancel_(terms.cancel) {}

  [[nodiscard]] std::size_t size() const {
    return inner_.size() == unbounded ? unbounded : blocks_in(inner_.size());
  }

  // Only the range's last block may be short, or the items would not add up to size().
  Slice take(std::size_t items) {
    Slice slice;
    std::size_t taken = 0;
    std::size_t wanted = items > unbounded / block_ ? unbounded : items * block_;
    do {
      const std::size_t given = slice.parts.emplace_back(inner_.take(wanted)).items;
      if (given == 0) {
        slice.parts.pop_back();
        break;
      }
      taken += given;
      wanted = block_ - taken % block_;
    } while (wanted != block_);
    slice.items = blocks_in(taken);
    return slice;
  }

  void throw_earlier_error() const { detail::throw_earlier_error_of(inner_); }

  template <class Visit>
  void read(Slice& slice, const Visit& visit) const {
    for (auto& part : slice.parts) {
      detail::read_slice(inner_, part, [&](auto at, std::size_t count) {
        return choose(std::move(at), count, visit);
      });
    }
  }

  template <class Visit>
  void read_each(Slice& slice, const Visit& visit) const {
    inner_.read_each(slice.parts.front(), [&]<class Element>(Element&& element) {
      if (!passes(element)) return check_cancelled(cancel_);
      visit(std::forward<Element>(element));
    });
  }

 private:
  static constexpr std::size_t batch = 1024;

  [[nodiscard]] std::size_t blocks_in(std::size_t elements) const noexcept {
    return elements / block_ + (elements % block_ == 0 ? 0 : 1);
  }

  template <class Element>
  [[nodiscard]] MAPSIDE_ALWAYS_INLINE bool passes(const Element& element) const {
    return static_cast<bool>(detail::invoke(*keep_, element));
  }

  // The next step reads other members than the test does, and perhaps other cache lines.
  template <class Element>
  MAPSIDE_ALWAYS_INLINE static void prefetch_whole(const Element& element) noexcept {
    for (std::size_t offset = 0; offset < smaller(sizeof element, 4 * cache_line);
         offset += cache_line)
      detail::prefetch_ahead(detail::address_of(element), 4 * kibibyte + offset);
  }

  template <class Iterator, class Visit>
  Iterator choose(Iterator at, std::size_t count, const Visit& visit) const {
    using Reference = decltype(*at);
    using Element = std::remove_reference_t<Reference>;
    if constexpr (std::is_reference_v<Reference> && !has_whole_runs<Inner>) {
      for (; count != 0; --count, ++at) {
        auto&& element = *at;
        Element* const chosen = detail::address_of(element);
        visit(ChosenIterator<Element>{&chosen}, static_cast<std::size_t>(passes(element)));
      }
    } else if constexpr (std::is_reference_v<Reference>) {
      Element* chosen[batch];
      do {  // Also for a reader that has paused.
        std::size_t found = 0;
        // No branch depends on the test, whose outcome may be as good as random.
        for (std::size_t left = smaller(count, batch); left != 0; --left, --count, ++at) {
          auto&& element = *at;
          prefetch_whole(element);
          chosen[found] = detail::address_of(element);
          found += static_cast<std::size_t>(passes(element));
        }
        visit(ChosenIterator<Element>{chosen}, found);
      } while (count != 0);
    } else {
      Array<std::remove_const_t<Element>> chosen(smaller(count, batch));
      for (; count != 0; chosen.clear()) {
        for (std::size_t left = smaller(count, batch); left != 0; --left, --count, ++at) {
          auto element = *at;
          if (passes(element)) chosen.emplace_back(std::move(element));
        }
        visit(chosen.begin(), chosen.size());
      }
    }
    return at;
  }

  Inner inner_;
  const Keep* keep_;
  std::size_t block_;
  const std::atomic<bool>* cancel_;
};

// An element that a range has computed. Assigning replaces it, even if it is a proxy.
template <class T>
struct Computed : std::optional<T> {
  Computed() = default;
  Computed(const Computed&) = default;
  ~Computed() = default;
  Computed& operator=(const Computed& other) {
    if (this == &other) return *this;
    this->reset();
    if (other) this->emplace(*other);
    return *this;
  }
};

// Over a multi-pass range. An element that is computed is computed once, and handed out as a copy.
template <class Range, class Keep>
class ForwardFilteredIterator {
 public:
  using value_type = std::ranges::range_value_t<Range>;
  using reference = std::ranges::range_reference_t<Range>;
  using pointer = std::add_pointer_t<reference>;
  using difference_type = std::ptrdiff_t;
  using iterator_concept = std::forward_iterator_tag;
  using iterator_category = std::conditional_t<std::is_reference_v<reference>,
                                               std::forward_iterator_tag, std::input_iterator_tag>;

  ForwardFilteredIterator() = default;
  ForwardFilteredIterator(std::in_place_t /*tag*/, Range& range, const Keep& keep)
      : at_(std::ranges::begin(range)),
        end_(std::ranges::end(range)),
        keep_(detail::address_of(keep)) {
    settle();
  }

  reference operator*() const {
    if constexpr (std::is_reference_v<reference>) {
      return *at_;
    } else {
      return *computed_;
    }
  }
  pointer operator->() const
    requires YieldsLvalues<Range>
  {
    return detail::address_of(*at_);
  }

  ForwardFilteredIterator& operator++() {
    ++at_;
    settle();
    return *this;
  }
  ForwardFilteredIterator operator++(int) { return std::exchange(*this, std::next(*this)); }

  friend bool operator==(const ForwardFilteredIterator& a, const ForwardFilteredIterator& b) {
    return a.keep_ == b.keep_ && (a.keep_ == nullptr || a.at_ == b.at_);
  }

 private:
  void settle() {
    for (; at_ != end_; ++at_) {
      if constexpr (std::is_reference_v<reference>) {
        const auto& element = *at_;
        if (detail::invoke(*keep_, element)) return;
      } else if (detail::invoke(*keep_, std::as_const(computed_.emplace(*at_)))) {
        return;
      }
    }
    keep_ = nullptr;
  }

  std::ranges::iterator_t<Range> at_{};
  std::ranges::sentinel_t<Range> end_{};
  const Keep* keep_ = nullptr;  // Null at the end.
  Computed<std::conditional_t<std::is_reference_v<reference>, bool, std::remove_cv_t<reference>>>
      computed_;
};

// Over any other. Each element that passes is a run.
template <class Range, class Keep>
class FilteredRuns : Pinned {
  using Given = std::ranges::range_reference_t<Range>;
  using Element = std::remove_reference_t<Given>;
  static constexpr bool computed = !std::is_reference_v<Given>;

 public:
  using Reference = std::conditional_t<computed, Element&, Given>;

  FilteredRuns(Range& range, const Keep& keep)
      : at_(std::ranges::begin(range)), end_(std::ranges::end(range)), keep_(keep) {}

  Run<Element*> next() {
    if (std::exchange(begun_, true)) ++at_;
    for (; at_ != end_; ++at_) {
      Element& element = current();
      if (detail::invoke(keep_, std::as_const(element))) return {detail::address_of(element), 1};
    }
    return {};
  }

 private:
  Element& current() {
    if constexpr (computed) {
      return computed_.emplace(*at_);
    } else {
      auto&& element = *at_;
      return *detail::address_of(element);
    }
  }

  std::ranges::iterator_t<Range> at_;
  std::ranges::sentinel_t<Range> end_;
  const Keep& keep_;
  std::optional<std::conditional_t<computed, Element, Ignored>> computed_;
  bool begun_ = false;
};

// An element that is computed and cannot be copied may have been moved out, and is read only once.
template <class Range, class Keep>
using FilteredIterator = std::conditional_t<
    std::ranges::forward_range<Range> &&
        (YieldsLvalues<Range> || std::is_copy_constructible_v<ElementIn<Range>>),
    ForwardFilteredIterator<Range, Keep>,
    RunIterator<FilteredRuns<Range, Keep>, typename FilteredRuns<Range, Keep>::Reference,
                std::ranges::range_value_t<Range>>>;

// Range is an lvalue reference, or a type that this object owns.
template <class Range, class Keep>
struct Filtered {
  using Iterator = FilteredIterator<std::remove_reference_t<Range>, Keep>;

  [[nodiscard]] Iterator begin() { return Iterator(std::in_place, range, keep); }
  [[nodiscard]] Iterator end() noexcept { return {}; }
  [[nodiscard]] auto begin() const
    requires std::ranges::input_range<const Range>
  {
    return decltype(end())(std::in_place, range, keep);
  }
  [[nodiscard]] auto end() const noexcept
    requires std::ranges::input_range<const Range>
  {
    return FilteredIterator<std::remove_reference_t<const Range>, Keep>();
  }

  [[nodiscard]] auto mapside_elements(const ReadTerms& terms) {
    return FilteredElements(detail::elements_of(range, terms), keep, terms);
  }
  [[nodiscard]] auto mapside_elements(const ReadTerms& terms) const
    requires std::ranges::input_range<const Range>
  {
    return FilteredElements(detail::elements_of(range, terms), keep, terms);
  }
  [[nodiscard]] bool mapside_is_share() const noexcept { return detail::is_rank_share(range); }

  Range range;
  Keep keep;
};

template <class Range, class Plain = std::remove_cvref_t<Range>>
struct UnfilteredType : std::type_identity<Range> {};

// The range beneath any filters, as an lvalue unless it ends with Range. The elements are its own,
// so it decides how long they last and whether they may be moved.
template <class Range>
using Unfiltered = typename UnfilteredType<Range>::type;

template <class Range, class Inner, class Keep>
struct UnfilteredType<Range, Filtered<Inner, Keep>> {
  using Seen =
      std::conditional_t<std::is_const_v<std::remove_reference_t<Range>>, const Inner, Inner>;
  using type = Unfiltered<std::conditional_t<std::is_lvalue_reference_v<Range>, Seen&, Seen>>;
};

template <class Range, class Inner, class Keep>
inline constexpr Stays stays<Range, Filtered<Inner, Keep>> = stays<Unfiltered<Range>>;

// A range that an operation may read several times. A filter is promised one test of each element.
template <class Range>
concept MultiPass =
    std::ranges::forward_range<Range> && !is_instance<std::remove_cvref_t<Range>, Filtered>;

}  // namespace mapside::detail
