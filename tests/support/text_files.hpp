// TextFiles: makes a file of each text that it is given.
#pragma once

#include <fstream>
#include <string>
#include <string_view>

#include "scratch_directory.hpp"

class TextFiles {
 public:
  std::string add(std::string_view text) {
    std::string path = (scratch_.path() / ("file" + std::to_string(count_++))).string();
    std::ofstream(path, std::ios::binary) << text;
    return path;
  }

 private:
  ScratchDirectory scratch_;
  int count_ = 0;
};
