// The standard types whose structure the library looks into.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "traits.hpp"

namespace mapside::detail {

template <class T>
inline constexpr bool is_array = false;
template <class T, std::size_t N>
inline constexpr bool is_array<std::array<T, N>> = true;

// Only the standard character traits: others may compare without regard to case.
template <class T>
inline constexpr bool is_string = false;
template <class Char, class Allocator>
inline constexpr bool is_string<std::basic_string<Char, std::char_traits<Char>, Allocator>> = true;

template <class T>
concept CString =
    std::same_as<std::decay_t<T>, const char*> || std::same_as<std::decay_t<T>, char*>;
template <class T>
concept Optional = is_instance<T, std::optional>;
template <class T>
concept Product = is_instance<T, std::pair> || is_instance<T, std::tuple>;
template <class T>
concept Sequence = is_instance<T, std::vector> || is_array<T>;

// A map's element, without the const that would stop its key being moved.
template <class T>
struct Unconst : std::type_identity<T> {};
template <class K, class V>
struct Unconst<std::pair<const K, V>> : std::type_identity<std::pair<K, V>> {};

template <class T>
constexpr auto indices_of = std::make_index_sequence<std::tuple_size_v<T>>{};

}  // namespace mapside::detail
