// lines: the lines of text files, read by all the workers of an operation. Also files_matching.
#pragma once

#include <initializer_list>

#include "detail/decode/file_rows.hpp"
#include "detail/decode/line_text.hpp"

namespace mapside {
namespace detail {

template <class Listed = ListedFile>
using Lines = FileRows<TextFormat<LineText<Listed>>, LineBatch>;

}  // namespace detail

// An input range of std::string_view: the lines of a file or pipe, or of a range of them, in order.
// They have no endings, and no byte order mark at the start of a file. A view lasts until the next
// line is read. docs/inputs.md lists what reading throws.
//
// The default Paths is for a braced list.
template <detail::FileNames Paths = std::initializer_list<detail::PathName>>
[[nodiscard]] auto lines(Paths&& paths) {
  auto files = detail::list_files(paths);
  return detail::Lines<typename decltype(files)::Entry>({std::move(files)});
}

}  // namespace mapside
