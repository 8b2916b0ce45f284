// Today's internals, under the names that the exceptions beside this file give to released tests.
#pragma once

#include <mapside/serializer.hpp>

namespace released {

// The tests of the public Writer, Reader and Serializer need it to get at the bytes.
using Codec = mapside::detail::Codec;

}  // namespace released
