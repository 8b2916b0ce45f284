// mapside.hpp, with its untyped functions left to mapside_untyped.cpp.
//
// With gnu_inline, a definition serves only for inlining and is never compiled by itself. GCC does
// not take noinline beside it, but never inlines a function that is not to be optimised.
#ifndef MAPSIDE_UNTYPED
#if defined(__clang__) && !defined(_MSC_VER)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgnu-inline-cpp-without-extern"
#define MAPSIDE_UNTYPED [[gnu::gnu_inline, gnu::noinline]] inline
#include <mapside/mapside.hpp>
#pragma clang diagnostic pop
#elif defined(__GNUC__)
#define MAPSIDE_UNTYPED [[gnu::gnu_inline, gnu::optimize("O0")]] inline
#include <mapside/mapside.hpp>
#else
#include <mapside/mapside.hpp>
#endif
#endif
