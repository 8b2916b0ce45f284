// A type's name as the compiler prints it. Only the parts that compilers agree on are offered.
#pragma once

#include <cstddef>
#include <string_view>

namespace mapside::detail {

template <class T>
constexpr const char* signature_naming() {
#if defined(_MSC_VER) && !defined(__clang__)
  return __FUNCSIG__;
#else
  return __PRETTY_FUNCTION__;
#endif
}

template <class T>
constexpr std::string_view printed_name() {
  const std::string_view sample = detail::signature_naming<double>();
  const std::size_t start = sample.rfind("double");
  std::string_view name = detail::signature_naming<T>();
  name = name.substr(start, name.size() - (sample.size() - 6));
  if (name.starts_with("class ")) name.remove_prefix(6);
  if (name.starts_with("struct ")) name.remove_prefix(7);
  return name;
}

// "std" for std::chrono::day; empty for a type of the global namespace.
template <class T>
constexpr std::string_view outer_namespace() {
  const std::string_view name = detail::printed_name<T>();
  const std::size_t end = name.find_first_of(":<({`");
  return name.substr(0, end != std::string_view::npos && name[end] == ':' ? end : 0);
}

// "duration" for std::chrono::duration<long>.
template <class T>
constexpr std::string_view bare_name() {
  std::string_view name = detail::printed_name<T>();
  for (int depth = 0; depth > 0 || name.ends_with('>'); name.remove_suffix(1))
    depth += (name.back() == '>' ? 1 : 0) - (name.back() == '<' ? 1 : 0);
  return name.substr(name.find_last_of(": ") + 1);
}

// Compilers make up a description in brackets for a class that has no name.
template <class T>
constexpr bool is_unnamed() {
  const std::string_view name = detail::printed_name<T>();
  return name.ends_with(')') || name.ends_with("<unnamed struct>") ||
         name.ends_with("<unnamed-tag>");
}

// Recognises a standard type without including its header.
template <class T>
constexpr bool is_standard(std::string_view name) {
  return detail::outer_namespace<T>() == "std" && detail::bare_name<T>() == name;
}

}  // namespace mapside::detail
