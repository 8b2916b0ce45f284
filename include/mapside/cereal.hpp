// Optional: lets types that cereal can already serialise leave memory. Needs cereal's headers.
//
// Include it, and cereal's headers for your members' types, before the first such operation.
// Plain structs and standard containers keep mapside's own, faster, encoding.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cstddef>
#include <istream>
#include <ostream>
#include <streambuf>
#include <type_traits>

#include "detail/base/shapes.hpp"
#include "serializer.hpp"

namespace mapside {
namespace detail {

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

template <class T>
concept UsesCereal = std::is_class_v<T> && !std::is_trivially_copyable_v<T> && !Container<T> &&
                     !Product<T> && !Optional<T> && !is_array<T> &&
                     cereal::traits::is_output_serializable<T, cereal::BinaryOutputArchive>::value;

}  // namespace detail

template <detail::UsesCereal T>
struct Serializer<T> {
  static_assert(std::is_default_constructible_v<T>,
                "cereal loads into a default-constructed object: add a default constructor, or "
                "specialise mapside::Serializer<T>");

  static void write(Writer& out, const T& value) {
    detail::WriterBuffer buffer(out);
    std::ostream stream(&buffer);
    cereal::BinaryOutputArchive archive(stream);
    archive(value);
  }

  static T read(Reader& in) {
    detail::ReaderBuffer buffer(in);
    std::istream stream(&buffer);
    cereal::BinaryInputArchive archive(stream);
    T value{};
    archive(value);
    return value;
  }
};

}  // namespace mapside
