// What cereal.hpp needs: which types use cereal, streams for its archives, and their weight.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/cereal.hpp>
#include <cereal/types/base_class.hpp>
#include <cstddef>
#include <memory>
#include <mutex>
#include <ostream>
#include <streambuf>
#include <type_traits>
#include <utility>

#include "codec.hpp"

namespace mapside::detail {

// cereal's binary archives use only sputn and sgetn.
class WriterBuffer : public std::streambuf {
 public:
  explicit WriterBuffer(Writer& out) : out_(&out) {}

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    out_->write_bytes(bytes, static_cast<std::size_t>(count));
    return count;
  }

 private:
  Writer* out_;
};

class ReaderBuffer : public std::streambuf {
 public:
  explicit ReaderBuffer(Reader& in) : in_(&in) {}

 protected:
  std::streamsize xsgetn(char* bytes, std::streamsize count) override {
    in_->read_bytes(bytes, static_cast<std::size_t>(count));
    return count;
  }

 private:
  Reader* in_;
};

// Saving a versioned class inserts into a table that all archives share, which cereal locks only
// if the program defines CEREAL_THREAD_SAFE as 1. Loading only reads what they share.
inline std::unique_lock<std::recursive_mutex> lock_cereal_versions() {
#if CEREAL_THREAD_SAFE
  return {};
#else
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
#endif
}

template <class T, class Archive = cereal::BinaryOutputArchive>
concept HasCerealMember = cereal::traits::has_member_serialize<T, Archive>::value ||
                          cereal::traits::has_member_versioned_serialize<T, Archive>::value ||
                          cereal::traits::has_member_save<T, Archive>::value ||
                          cereal::traits::has_member_versioned_save<T, Archive>::value ||
                          cereal::traits::has_member_save_minimal<T, Archive>::value ||
                          cereal::traits::has_member_versioned_save_minimal<T, Archive>::value;

template <class A, class B>
void as_standard_base(const std::pair<A, B>& base);
template <class... Ts>
void as_standard_base(const std::tuple<Ts...>& base);
template <class T, std::size_t N>
void as_standard_base(const std::array<T, N>& base);
template <class T>
void as_standard_base(const std::optional<T>& base);

// cereal's functions for a standard type also accept a class derived from it, and drop the rest.
template <class T>
consteval bool cereal_sees_whole() {
  if constexpr (HasCerealMember<T>) {
    return true;
  } else if constexpr (Container<T>) {
    return cereal::traits::has_non_member_serialize<T, cereal::BinaryOutputArchive>::value;
  } else {
    return !requires(const T& value) { detail::as_standard_base(value); };
  }
}

// A trivially copyable type that cereal could save but not load is carried as its bytes.
template <class T>
concept UsesCereal =
    std::is_class_v<T> && !Product<T> && !Optional<T> && !is_array<T> && !Variant<T> &&
    !HasStandIn<T> &&
    cereal::traits::is_output_serializable<T, cereal::BinaryOutputArchive>::value &&
    detail::cereal_sees_whole<T>() &&
    (!std::is_trivially_copyable_v<T> ||
     (detail::outer_namespace<T>() != "std" &&
      cereal::traits::is_input_serializable<T, cereal::BinaryInputArchive>::value));

// An archive that writes nothing. A type's cereal function shows it the members, private ones
// too, and it adds up their heap memory.
class WeighingArchive
    : public cereal::OutputArchive<WeighingArchive, cereal::AllowEmptyClassElision> {
 public:
  template <class T>
  static std::size_t weigh(const T& value) {
    WeighingArchive archive;
    archive.open(value);
    return archive.bytes_;
  }

  // These hide cereal's own, so every member arrives at add().
  template <class... Ts>
  WeighingArchive& operator()(Ts&&... values) {
    (add(std::as_const(values)), ...);
    return *this;
  }
  template <class T>
  WeighingArchive& operator&(T&& value) {
    return (*this)(value);
  }
  template <class T>
  WeighingArchive& operator<<(T&& value) {
    return (*this)(value);
  }

  // NOLINTNEXTLINE(readability-identifier-naming): cereal's binary archive fixes the name.
  void saveBinary(const void* /*data*/, std::streamsize size) {
    bytes_ += static_cast<std::size_t>(size);
  }

 private:
  WeighingArchive() : OutputArchive(this) {}

  template <class T>
  void add(const T& value) {
    if constexpr (is_instance<T, cereal::NameValuePair> || is_instance<T, cereal::DeferredData>) {
      add(std::as_const(value.value));
    } else if constexpr (is_instance<T, cereal::BinaryData>) {
      bytes_ += static_cast<std::size_t>(value.size);
    } else if constexpr (is_instance<T, cereal::base_class> ||
                         is_instance<T, cereal::virtual_base_class>) {
      add(std::as_const(*value.base_ptr));
    } else if constexpr (!is_instance<T, cereal::SizeTag>) {
      bytes_ += Scale::weigh(value);
    }
  }

  template <class T>
  void open(const T& value) {
    if constexpr (is_instance<T, std::unique_ptr> &&
                  requires { requires !std::is_polymorphic_v<typename T::element_type>; }) {
      bytes_ += Scale::weigh_structure(value);
    } else if constexpr (requires { typename T::element_type; } ||
                         detail::outer_namespace<T>() == "std") {
      bytes_ += guess(value);
    } else if constexpr (cereal::traits::is_output_serializable<T, WeighingArchive>::value &&
                         !cereal::traits::has_minimal_output_serialization<
                             T, WeighingArchive>::value) {
      const auto lock = lock_cereal_versions();
      OutputArchive::operator()(value);
    } else {
      bytes_ += detail::larger(Scale::weigh_structure(value), Struct<T> ? 0 : guess(value));
    }
  }

  class Counter : public std::streambuf {
   public:
    std::size_t weight = 0;

   protected:
    std::streamsize xsputn(const char* /*bytes*/, std::streamsize count) override {
      weight += static_cast<std::size_t>(count) + 4 * sizeof(void*) + allocation_overhead;
      return count;
    }
  };

  // For what only the binary archive can open, such as a shared or polymorphic pointer. Any field
  // might lie in a node of its own.
  template <class T>
  static std::size_t guess(const T& value) {
    Counter counter;
    std::ostream stream(&counter);
    cereal::BinaryOutputArchive archive(stream);
    const auto lock = lock_cereal_versions();
    archive(value);
    return counter.weight;
  }

  std::size_t bytes_ = 0;
};

// cereal itself hands over only a class's version number.
template <class T>
  requires std::is_arithmetic_v<T>
void save(WeighingArchive& /*archive*/, const T& /*number*/) {}

template <class T>
void save(WeighingArchive& /*archive*/, const cereal::NameValuePair<T>& /*version*/) {}

}  // namespace mapside::detail
