// Values to the bytes that go to disk or to another rank, and back.
#pragma once

#include <mapside/serializer.hpp>
#include <string>
#include <string_view>

#include "support/catch.hpp"

using mapside::detail::Codec;
using mapside::detail::format_name;
using mapside::detail::Scale;

template <class T>
std::string encoded(const T& value) {
  mapside::Writer out;
  out.write(value);
  return {Codec::data(out), Codec::size(out)};
}

template <class T>
T decoded(std::string_view bytes) {
  mapside::Reader in = Codec::reader(bytes);
  T value = in.read<T>();
  Codec::expect_end(in);
  return value;
}

// The value comes back whole, and neither fewer nor more bytes pass for it.
template <class T>
void check_round_trip(const T& value) {
  const std::string bytes = encoded(value);
  CHECK((decoded<T>(bytes) == value));
  for (const std::string& wrong : {bytes.substr(0, bytes.size() - 1), bytes + '\0'}) {
    CHECK(error_of<std::runtime_error>([&] { return decoded<T>(wrong); }) ==
          Mentioning{"Serializer's read"});
  }
}
