// A progress callback that draws on standard error, if that is a terminal. The line goes with it.
#pragma once

#include <iostream>
#include <mapside/in_memory.hpp>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

struct ProgressLine {
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  static bool on_terminal() { return isatty(2) != 0; }

  static void erase() {
    if (on_terminal()) std::cerr << "\r\x1b[K";
  }

  void operator()(const mapside::Progress& progress) const {
    if (progress.total == 0 && progress.done != 0 && on_terminal()) {
      std::cerr << "\rread " << progress.done << " blocks";  // Of a pipe or a compressed file.
    } else if (progress.done >= progress.total) {
      erase();
    } else if (on_terminal()) {
      const bool mapping = progress.phase == mapside::Progress::Phase::map;
      std::cerr << (mapping ? "\rreading " : "\rmerging ") << 100 * progress.done / progress.total
                << '%';
    }
  }
};
