// What the codec knows of where its bytes go, and where they come from.
//
// A value has two forms. In transit, for the same program to read, plain values are copied as they
// lie in memory. The saved form, used with a ByteSink or a ByteSource, is the same on every
// platform, and passes in pieces so that no value needs a buffer of its own size.
#pragma once

#include <memory>
#include <stdexcept>
#include <string_view>

namespace mapside::detail {

// Opaque to the codec, which carries it to the Serializers of the layer that supplied it.
struct CodecContext {};

class ByteSink {
 public:
  virtual void consume(std::string_view bytes) = 0;

 protected:
  ~ByteSink() = default;
};

class ByteSource {
 public:
  // The next bytes, at least one, valid until the next call.
  virtual std::string_view produce() = 0;

  // Made by the first value that is too large for memory, and shared by the later ones.
  std::shared_ptr<CodecContext> overflow;

 protected:
  ~ByteSource() = default;
};

// The bytes are not those of a value of the type that was asked for.
class DecodeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace mapside::detail
