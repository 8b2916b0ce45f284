// The peak resident memory of a stretch of work, as Linux reports it. Elsewhere it is 0.
#pragma once

#include <algorithm>
#include <fstream>
#include <string>

#ifdef __GLIBC__
#include <malloc.h>
#endif

class PeakMemory {
 public:
  PeakMemory() {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    std::ofstream("/proc/self/clear_refs") << "5";  // Resets VmHWM; see proc(5).
    before_ = status_mebibytes("VmRSS:");
  }

  // Beyond what was resident at construction.
  [[nodiscard]] double mebibytes() const {
    return std::max(status_mebibytes("VmHWM:") - before_, 0.0);
  }

 private:
  static double status_mebibytes(const std::string& field) {
    std::ifstream status("/proc/self/status");
    for (std::string name; status >> name;) {
      if (double kibibytes = 0; name == field && status >> kibibytes) return kibibytes / 1024;
    }
    return 0;
  }

  double before_;
};
