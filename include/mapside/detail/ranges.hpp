// The range concepts and subrange. The views in <ranges>, which are not needed, would add a
// twentieth to the compile time of a file that uses this library.
#pragma once

#include <iterator>

#if defined(__GLIBCXX__) && __has_include(<bits/ranges_util.h>)
#include <bits/ranges_util.h>
#else
#include <ranges>
#endif
