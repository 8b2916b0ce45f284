// Compiler attributes, spelled so that each compiler sees only those that it knows.
//
// MAPSIDE_COLD is only for paths that an ordinary job never takes. GCC optimises for size whatever
// must run before or after a cold call, up to and including the user's own function.
#pragma once

#if defined(__GNUC__) || defined(__clang__)
// Without optimisation, inlining would only make the build slower.
#ifdef __OPTIMIZE__
#define MAPSIDE_ALWAYS_INLINE [[gnu::always_inline]]
#else
#define MAPSIDE_ALWAYS_INLINE
#endif
#define MAPSIDE_NOINLINE [[gnu::noinline]]
#define MAPSIDE_COLD [[gnu::cold, gnu::noinline]]
#elif defined(_MSC_VER) && _MSC_VER >= 1927
#define MAPSIDE_ALWAYS_INLINE [[msvc::forceinline]]
#define MAPSIDE_NOINLINE [[msvc::noinline]]
#define MAPSIDE_COLD [[msvc::noinline]]
#else
#define MAPSIDE_ALWAYS_INLINE
#define MAPSIDE_NOINLINE
#define MAPSIDE_COLD
#endif

// MAPSIDE_NOINLINE, for a function of mapside.hpp that is no template, constructor or destructor.
// The CMake target mapside::precompiled defines it otherwise, to compile such functions once.
#ifndef MAPSIDE_UNTYPED
#define MAPSIDE_UNTYPED MAPSIDE_NOINLINE inline
#endif

// MSVC accepts the standard spelling and ignores it.
#ifdef _MSC_VER
#define MAPSIDE_NO_UNIQUE_ADDRESS [[msvc::no_unique_address]]
#else
#define MAPSIDE_NO_UNIQUE_ADDRESS [[no_unique_address]]
#endif
