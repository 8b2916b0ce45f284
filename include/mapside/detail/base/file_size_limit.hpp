// A write past RLIMIT_FSIZE raises SIGXFSZ, which kills the process. A library may not change how
// signals are handled, so writers ask first, and report EFBIG as the system would.
#pragma once

#include <cstdint>

#ifndef _WIN32
#include <sys/resource.h>
#endif

namespace mapside::detail {

inline bool exceeds_file_size_limit([[maybe_unused]] std::uint64_t size) noexcept {
#ifdef _WIN32
  return false;
#elif defined(__GLIBC__) && !defined(__LP64__)
  rlimit64 limit{};
  return ::getrlimit64(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
#else
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
#endif
}

}  // namespace mapside::detail
