// Serializer: how a type leaves memory, for the disk, MPI and save(). In memory none is needed.
//
// Numbers, times, strings, pairs, tuples, optionals, variants, containers and structs of them work
// as they are. A specialisation takes precedence over all of those.
#pragma once

#include "detail/codec/byte_streams.hpp"
#include "detail/codec/codec.hpp"
#include "detail/codec/format_name.hpp"

namespace mapside {

// Specialise with:
//
//   static void write(Writer& out, const T& value);   out.write(fields...), out.write_bytes(p, n)
//   static T read(Reader& in);                        in.read<Field>(), in.read_bytes(p, n)
//   static std::size_t heap_bytes(const T& value);    optional; default: that of what is written
//   static std::string format_name();                 optional; what load() and ranks compare
template <class T>
struct Serializer {};

}  // namespace mapside
