#include "query/files/conversion/field_profile.h"

#include <fmt/core.h>

#include <bit>

#include "base/text.h"
#include "query/files/values/column_saving.h"

namespace assay::files {
namespace {

// Beyond these, an object is a map rather than a record, and is kept as JSON text.
constexpr std::size_t kMaxNestedKeys = 200;
constexpr int kMaxTypedDepth = 12;

}  // namespace

FieldProfile* FieldProfile::child(const std::string& key) {
  if (const auto found = by_key_.find(key); found != by_key_.end()) return found->second;
  if (depth_ == 0 && children_.size() == kMaxColumns)
    throw unreadable(fmt::format("its records have more than {} different keys", kMaxColumns));
  // ClickHouse refuses a tuple with a field named null.
  if (depth_ > 0 && (children_.size() == kMaxNestedKeys || trim(key) == "null")) is_map_ = true;
  if (is_json_text()) return nullptr;
  FieldProfile& added = *children_.emplace_back(std::make_unique<FieldProfile>(*options_));
  added.key_ = key;
  added.depth_ = depth_ + 1;
  added.path_ = saw(JsonNode::Kind::kArray)
                    ? path_ + "[]"
                    : path_ + (depth_ > 0 ? "." : "") + compose_accents(trim(key));
  added.values = ColumnProfile(added.path_, *options_);
  by_key_.emplace(key, &added);
  return &added;
}

bool FieldProfile::has_nested(std::string_view dotted_key) const {
  for (std::size_t dot = 0; (dot = dotted_key.find('.', dot + 1)) != std::string_view::npos;) {
    const auto found = by_key_.find(std::string(dotted_key.substr(0, dot)));
    if (found == by_key_.end()) continue;
    const FieldProfile* parent = found->second;
    while (parent->saw(JsonNode::Kind::kArray) && !parent->children_.empty())
      parent = parent->children_.front().get();
    const std::string rest(dotted_key.substr(dot + 1));
    if (!found->second->is_json_text() && !parent->is_json_text() &&
        (parent->by_key_.contains(rest) || parent->has_nested(rest)))
      return true;
  }
  return false;
}

bool FieldProfile::is_json_text() const {
  if (!saw(JsonNode::Kind::kArray) && !saw(JsonNode::Kind::kObject)) return false;
  return depth_ > kMaxTypedDepth || is_map_ ||
         std::popcount(kinds_) > (saw(JsonNode::Kind::kNull) ? 2 : 1);
}

void FieldProfile::merge(const FieldProfile& later, std::uint64_t place_offset) {
  kinds_ |= later.kinds_;
  filled_ += later.filled_;
  is_map_ = is_map_ || later.is_map_;
  is_named = is_named || later.is_named;
  values.merge(later.values, place_offset);
  repeated_keys.merge(later.repeated_keys, place_offset);
  for (const auto& each : later.children_) {
    if (FieldProfile* own = child(each->key_)) own->merge(*each, place_offset);
  }
}

json::Value FieldProfile::save() const {
  json::Array saved{saving::save(std::tie(kinds_, filled_, is_map_, is_named, repeated_keys)),
                    values.save()};
  for (const auto& each : children_) {
    saved.emplace_back(each->key_);
    saved.push_back(each->save());
  }
  return saved;
}

void FieldProfile::restore(const json::Value& saved) {
  const json::Array& parts = saved.as_array();
  auto own = std::tie(kinds_, filled_, is_map_, is_named, repeated_keys);
  saving::restore(parts.at(0), own);
  values.restore(parts.at(1));
  for (std::size_t at = 2; at < parts.size(); at += 2) {
    if (FieldProfile* each = child(std::string(parts[at].as_string())))
      each->restore(parts.at(at + 1));
  }
}

}  // namespace assay::files
