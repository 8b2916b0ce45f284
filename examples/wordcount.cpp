// Counts the words of files. The workers read and tokenise the blocks as they combine them.
#include <mapside/mapside.hpp>

#include "support/program.hpp"
#include "support/word_counts.hpp"

namespace {

void wordcount(const Arguments& files) {
  if (files.empty()) throw std::invalid_argument("usage: wordcount FILE...");
  auto words = mapside::emit_from<std::string_view, std::uint64_t>(blocks_of(files), emit_words);
  print_counts(mapside::reduce_by_key(words, std::plus<>{}).to<std::vector>());
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, wordcount); }
