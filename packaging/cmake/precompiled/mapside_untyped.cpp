// The functions that mapside_precompiled.hpp leaves out. They stay inline, so a program may have
// several copies, and files that include the headers in the ordinary way.
#ifdef MAPSIDE_UNTYPED
#error "mapside_untyped.cpp must be compiled without a precompiled or forced header of mapside's"
#endif

#if defined(__GNUC__) && !defined(_MSC_VER)
#define MAPSIDE_UNTYPED [[gnu::used, gnu::noinline]] inline
#include <mapside/mapside.hpp>
#endif
