#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "platform/watched_files/load_pass.h"

namespace assay::watched_files {

// A value in a large JSON document, which is read once, forwards. What is not asked for is skipped
// unparsed, so it may be Python's NaN or a number of any size. A value of another type reads as
// empty. One method may be called, once, and only within the visit that was given the cursor.
class JsonCursor {
 public:
  // Throws UNAVAILABLE when the artifact is no JSON object or array.
  static void read(Artifact& artifact, const std::function<void(JsonCursor)>& visit);

  // The tests of its type, and position(), may be called before that one method.
  bool is_array() const;
  bool is_object() const;
  // Where it starts in the artifact's text.
  const char* position() const;

  void members(const std::function<void(std::string_view key, JsonCursor)>& visit) const;
  void items(const std::function<void(JsonCursor)>& visit) const;
  // The text of a string, number or boolean. Valid until read() returns.
  std::string_view text() const;
  std::string_view member_text(std::string_view name) const;
  // The texts of an array's items, or of one value alone.
  std::vector<std::string> texts() const;
  json::Value tree(std::size_t depth = 32) const;

 private:
  struct Value;
  explicit JsonCursor(Value& value) : value_(&value) {}

  Value* value_;
};

}  // namespace assay::watched_files
