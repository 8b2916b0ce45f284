// Serializer: how a type leaves memory, for the disk and for MPI. In-memory use needs none of it.
//
// Numbers, plain structs, strings, pairs, tuples, optionals and containers work as they are. The
// bytes are read back only by the same program on the same kind of machine.
#pragma once

#include "byte_streams.hpp"
#include "detail/codec/codec.hpp"

namespace mapside {

// Specialise with:
//
//   static void write(Writer& out, const T& value);   out.write(fields...), out.write_bytes(p, n)
//   static T read(Reader& in);                        in.read<Field>(), in.read_bytes(p, n)
//   static std::size_t heap_bytes(const T& value);    optional; default: that of what is written
template <class T>
struct Serializer {};

}  // namespace mapside
