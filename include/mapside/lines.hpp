// lines: the lines of text files, read by all the workers of an operation.
#pragma once

#include <concepts>
#include <initializer_list>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "detail/base/traits.hpp"
#include "detail/input/line_elements.hpp"
#include "detail/keys/owned.hpp"

namespace mapside {
namespace detail {

// A string, a std::filesystem::path or a std::filesystem::directory_entry.
template <class T>
concept PathLike = std::is_convertible_v<const T&, std::string_view> || requires(const T& path) {
  path.u8string();
} || requires(const T& entry) { entry.path().u8string(); };

template <class T>
concept PathRange = !PathLike<std::remove_cvref_t<T>> && std::ranges::input_range<T> &&
                    PathLike<std::ranges::range_value_t<T>>;

struct PathName {
  template <PathLike Path>
  PathName(const Path& path) {
    if constexpr (std::is_convertible_v<const Path&, std::string_view>) {
      text = detail::own<std::string>(path);
    } else if constexpr (requires { path.u8string(); }) {
      for (const auto unit : path.u8string()) text += static_cast<char>(unit);
    } else {
      text = PathName(path.path()).text;
    }
  }

  std::string text;
};

}  // namespace detail

// An input range of std::string_view: each file's lines, in order, without their LF or CRLF and
// without a byte order mark at the start of the file. A view lasts until the next line is read.
//
// It holds only the paths. Each operation, and each begin(), reads the files as they then are,
// and throws std::system_error for one that cannot be read, or std::length_error for a line of
// more than 64 MiB. Both name the file.
template <class File = detail::InputFile>
class Lines {
 public:
  explicit Lines(std::vector<std::string> paths) noexcept : paths_(std::move(paths)) {}

  [[nodiscard]] detail::LineIterator<File> begin() const { return {paths_, portion_}; }
  [[nodiscard]] detail::LineIterator<File> end() const noexcept { return {}; }

  [[nodiscard]] detail::LineElements<File> mapside_elements() const { return {paths_, portion_}; }

  // The lines that start in one part of these lines' bytes.
  [[nodiscard]] Lines mapside_portion(detail::Portion part) const {
    Lines result = *this;
    result.portion_ = {portion_.index * part.count + part.index, portion_.count * part.count};
    return result;
  }

 private:
  std::vector<std::string> paths_;
  detail::Portion portion_;
};

// The lines of a range of files, one file after another.
template <detail::PathRange Paths>
[[nodiscard]] auto lines(Paths&& paths) {
  std::vector<std::string> names;
  // NOLINTNEXTLINE(performance-inefficient-vector-operation): the range need not know its size.
  for (const auto& path : paths) names.push_back(detail::PathName(path).text);
  return Lines<>(std::move(names));
}

template <class Name = detail::PathName>
[[nodiscard]] auto lines(std::initializer_list<std::type_identity_t<Name>> paths) {
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const Name& path : paths) names.push_back(path.text);
  return Lines<>(std::move(names));
}

// The lines of one file or pipe.
template <detail::PathLike Path>
[[nodiscard]] auto lines(const Path& path) {
  return Lines<>(std::vector<std::string>(1, detail::PathName(path).text));
}

}  // namespace mapside
