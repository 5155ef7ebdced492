#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>

#include "base/json.h"

// Turns profiles and plans into JSON and back, for one version of the program. A struct lists what
// to keep in `static auto saved_members(auto& self)`.
namespace assay::files::saving {

template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Members = requires(T value) { T::saved_members(value); };
template <class T>
concept Tuple = requires { std::tuple_size<T>::value; };

template <class T>
json::Value save(const T& value) {
  if constexpr (std::same_as<T, std::string>) {
    return json::Value(value);
  } else if constexpr (std::same_as<T, double>) {
    return std::bit_cast<std::int64_t>(value);  // JSON has no infinity.
  } else if constexpr (std::is_scalar_v<T>) {
    return static_cast<std::int64_t>(value);
  } else if constexpr (Optional<T>) {
    return value ? save(*value) : json::Value();
  } else if constexpr (Members<T>) {
    // Most parts of a profile are never used, and a folder has thousands of profiles.
    static const T blank;
    static const json::Value saved_blank = save(T::saved_members(blank));
    json::Value saved = save(T::saved_members(value));
    return saved == saved_blank ? json::Value() : std::move(saved);
  } else {
    json::Array items;
    if constexpr (Tuple<T>) {
      std::apply([&](const auto&... each) { (items.push_back(save(each)), ...); }, value);
    } else {
      for (const auto& each : value) items.push_back(save(each));
    }
    return items;
  }
}

// `value` must be blank. Throws for JSON of another shape.
template <class T>
void restore(const json::Value& saved, T& value) {
  if constexpr (std::same_as<T, std::string>) {
    value = saved.as_string();
  } else if constexpr (std::same_as<T, double>) {
    value = std::bit_cast<double>(saved.to_number<std::int64_t>());
  } else if constexpr (std::is_scalar_v<T>) {
    value = static_cast<T>(saved.to_number<std::int64_t>());
  } else if constexpr (Optional<T>) {
    value.reset();
    if (!saved.is_null()) restore(saved, value.emplace());
  } else if constexpr (Members<T>) {
    auto members = T::saved_members(value);
    if (!saved.is_null()) restore(saved, members);
  } else if constexpr (Tuple<T>) {
    std::size_t at = 0;
    std::apply([&](auto&... each) { (restore(saved.as_array().at(at++), each), ...); }, value);
  } else {
    value.clear();
    for (const json::Value& each : saved.as_array()) restore(each, value.emplace_back());
  }
}

}  // namespace assay::files::saving
