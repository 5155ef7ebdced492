#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "query/files/text/json_reader.h"
#include "query/files/values/column_profile.h"

namespace assay::files {

// What one position in a table's records has held. The table itself is the root, and its columns
// are the root's children. Profiles of chunks merge into what one reading of them all would give.
class FieldProfile {
 public:
  // A root. `options` must outlive it.
  explicit FieldProfile(const TableOptions& options) : options_(&options) {}

  const std::string& key() const { return key_; }
  // Such as "items[].price".
  const std::string& path() const { return path_; }
  // An object's fields, or an array's one element.
  const std::vector<std::unique_ptr<FieldProfile>>& children() const { return children_; }

  // Adds the child if it is new. Null when this field turns out to be JSON text.
  FieldProfile* child(const std::string& key);

  // Whether a key such as "a.b" also names the field b of a child a.
  bool has_nested(std::string_view dotted_key) const;

  void see(JsonNode::Kind kind) {
    kinds_ |= 1U << static_cast<unsigned>(kind);
    if (kind != JsonNode::Kind::kNull) ++filled_;
  }
  // How often it was there, and not null. 0 for a root, and in delimited text.
  std::uint64_t filled() const { return filled_; }
  bool saw(JsonNode::Kind kind) const {
    return (kinds_ & (1U << static_cast<unsigned>(kind))) != 0;
  }
  // Whether it has no fixed shape, whatever follows.
  bool is_json_text() const;

  // Takes in the records that follow those seen. `place_offset` is added to their places.
  void merge(const FieldProfile& later, std::uint64_t place_offset);

  json::Value save() const;
  void restore(const json::Value& saved);

  ColumnProfile values;
  Tally repeated_keys;    // Those that one object has twice.
  bool is_named = false;  // A column without a name is left out if it has no value either.

 private:
  const TableOptions* options_;
  std::string key_;
  std::string path_;
  int depth_ = 0;
  unsigned kinds_ = 0;  // A bit for each JsonNode::Kind. None in delimited text.
  std::uint64_t filled_ = 0;
  bool is_map_ = false;
  std::vector<std::unique_ptr<FieldProfile>> children_;
  std::unordered_map<std::string, FieldProfile*> by_key_;
};

}  // namespace assay::files
