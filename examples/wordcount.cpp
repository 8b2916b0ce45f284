// Counts the words of files. The workers read and tokenise the lines as they combine them.
#include <mapside/mapside.hpp>

#include "support/program.hpp"
#include "support/word_counts.hpp"

namespace {

void wordcount(const Arguments& files) {
  if (files.empty()) throw std::invalid_argument("usage: wordcount FILE...");
  const auto words =
      mapside::emit_from<std::string_view, std::uint64_t>(mapside::lines(files), emit_words);
  auto counts = naming_malformed_lines(
      files, check_text, [&] { return mapside::reduce_by_key(words, std::plus<>{}); });
  print_counts(std::move(counts).to<std::vector>());
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, wordcount); }
