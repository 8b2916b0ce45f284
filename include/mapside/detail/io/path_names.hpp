// The ways to name one file or several.
#pragma once

#include <concepts>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "../keep/conversion.hpp"

namespace mapside::detail {

// A string, a std::filesystem::path or a std::filesystem::directory_entry.
template <class T>
concept PathLike = std::is_convertible_v<const T&, std::string_view> || requires(const T& path) {
  path.u8string();
} || requires(const T& entry) { entry.path().u8string(); };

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

template <class T>
concept PathRange = !PathLike<std::remove_cvref_t<T>> && std::ranges::input_range<T> &&
                    (PathLike<std::ranges::range_value_t<T>> ||
                     std::same_as<std::ranges::range_value_t<T>, PathName>);

template <class T>
concept PathOrPaths = PathLike<std::remove_cvref_t<T>> || PathRange<T>;

template <class Paths>
std::vector<std::string> path_names(Paths&& paths) {
  std::vector<std::string> names;
  if constexpr (PathLike<std::remove_cvref_t<Paths>>) {
    names.push_back(PathName(paths).text);
  } else {
    // NOLINTNEXTLINE(performance-inefficient-vector-operation): the range need not know its size.
    for (const auto& path : paths) names.push_back(PathName(path).text);
  }
  return names;
}

}  // namespace mapside::detail
