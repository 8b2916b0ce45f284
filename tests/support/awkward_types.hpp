// Types that count what happens to them, or fail on cue.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <utility>

struct InjectedFault {};

// Throws at the Nth event after being armed, on whichever thread that happens.
class Fuse {
 public:
  static void arm(long events) { remaining = events; }
  static void disarm() { remaining = -1; }
  static bool blows() {
    return remaining.load(std::memory_order_relaxed) >= 0 && remaining.fetch_sub(1) == 0;
  }
  static void tick() {
    if (blows()) throw InjectedFault{};
  }

  // Whether operator new and mmap count as events.
  static inline std::atomic<bool> on_allocations{false};

 private:
  static inline std::atomic<long> remaining{-1};
};

// Allocations by operator new, plus pages from mmap, that are not yet freed.
long live_allocations();

// No default constructor; every construction, hash and comparison may throw.
template <bool NothrowMove>
class Fragile {
 public:
  static inline std::atomic<long> alive{0};

  explicit Fragile(int number) : number_((Fuse::tick(), number)) { ++alive; }
  Fragile(const Fragile& other) : Fragile(other.number_) {}
  // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape)
  Fragile(Fragile&& other) noexcept(NothrowMove) : number_(other.number_) {
    if constexpr (!NothrowMove) Fuse::tick();
    other.number_ = -1;
    ++alive;
  }
  Fragile& operator=(const Fragile&) = default;
  Fragile& operator=(Fragile&&) noexcept = default;
  ~Fragile() { --alive; }

  [[nodiscard]] int number() const { return number_; }
  friend bool operator==(const Fragile& a, const Fragile& b) {
    return Fuse::tick(), a.number_ == b.number_;
  }

 private:
  int number_;
};

template <bool NothrowMove>
struct std::hash<Fragile<NothrowMove>> {
  std::size_t operator()(const Fragile<NothrowMove>& key) const {
    return Fuse::tick(), static_cast<std::size_t>(key.number());
  }
};

// Move-only, over-aligned, not assignable, no default constructor, and its move may throw.
class alignas(128) Stubborn {
 public:
  explicit Stubborn(int number) : number_(std::make_unique<int>(number)) { check_alignment(); }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape)
  Stubborn(Stubborn&& other) : number_(std::move(other.number_)) { check_alignment(); }
  Stubborn& operator=(Stubborn&&) = delete;
  ~Stubborn() = default;

  [[nodiscard]] int& number() const { return *number_; }
  friend bool operator==(const Stubborn& a, const Stubborn& b) { return a.number() == b.number(); }

 private:
  void check_alignment() const {
    const volatile auto address = reinterpret_cast<std::uintptr_t>(this);
    if (address % alignof(Stubborn) != 0) throw std::logic_error("misaligned");
  }

  std::unique_ptr<int> number_;
};

template <>
struct std::hash<Stubborn> {
  std::size_t operator()(const Stubborn& key) const {
    return static_cast<std::size_t>(key.number());
  }
};

// A key whose hash keeps only the bits of `mask`, and that counts comparisons.
struct Colliding {
  static inline std::uint64_t mask = 0;
  static inline std::atomic<std::size_t> comparisons{0};

  Colliding() = default;
  Colliding(std::uint64_t value) : number(value) {}
  friend bool operator==(const Colliding& a, const Colliding& b) {
    comparisons.store(comparisons.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    return a.number == b.number;
  }
  friend bool operator<(const Colliding& a, const Colliding& b) { return a.number < b.number; }

  std::uint64_t number = 0;
};

template <>
struct std::hash<Colliding> {
  std::size_t operator()(const Colliding& key) const noexcept {
    return static_cast<std::size_t>(key.number & Colliding::mask);
  }
};
