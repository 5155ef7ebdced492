#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace assay::json {

using Array = boost::json::array;
using Object = boost::json::object;
using Value = boost::json::value;

inline constexpr std::size_t kMaxDepth = 128;

// Throws TOO_LARGE beyond kMaxDepth and INVALID_ARGUMENT for anything else that is not JSON.
// A number that neither a 64-bit integer nor a double holds exactly becomes a string of its digits.
Value parse(std::string_view text);

// Compact JSON, always valid UTF-8.
std::string write(const Value& value);
void write(std::string& out, const Value& value);
// Bytes that are not UTF-8 become U+FFFD.
void write_string(std::string& out, std::string_view text);
// Writes a string and returns true if it is ASCII that needs no escape. Otherwise writes nothing.
bool write_plain_string(std::string& out, std::string_view text);
// The shortest digits that read back the same; "NaN", "Infinity" and "-Infinity" are strings.
void write_float(std::string& out, double number);
void write_float(std::string& out, float number);

// JSON for people, indented by two spaces a level.
std::string write_indented(const Value& value);

// The member `key` of an object, or null when there is no such object or member.
const Value& member(const Value& object, std::string_view key);
const Value& member(const Object& object, std::string_view key);
// The text of a string, or nothing for any other value.
std::string_view text_of(const Value& value);
// Deleted, since the result would point into a temporary, such as the Value that another type is
// converted to.
void member(const Value&& object, std::string_view key) = delete;
void member(const Object&& object, std::string_view key) = delete;
void text_of(const Value&& value) = delete;

Array strings(std::span<const std::string> items);
Value string_or_null(std::string_view text);

}  // namespace assay::json
