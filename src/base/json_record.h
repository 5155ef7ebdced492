#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.h"

namespace assay::json {

// Reads an object that assay stored itself. A member that an earlier version did not write is
// empty.
class Record {
 public:
  explicit Record(Value value) : value_(std::move(value)) {}
  static Record parse(std::string_view text) { return Record(json::parse(text)); }

  const Value& value() const& { return value_; }
  const Value& operator[](std::string_view key) const& { return member(value_, key); }
  // A temporary record gives copies, or nothing: a reference into it would dangle.
  Value value() && { return std::move(value_); }
  Value operator[](std::string_view key) && { return member(value_, key); }
  void list(std::string_view key) const&& = delete;

  std::string text(std::string_view key) const { return std::string(text_of((*this)[key])); }

  std::int64_t integer(std::string_view key) const {
    return (*this)[key].is_number() ? (*this)[key].to_number<std::int64_t>() : 0;
  }

  bool truth(std::string_view key) const { return (*this)[key] == true; }

  std::span<const Value> list(std::string_view key) const& {
    const Array* items = (*this)[key].if_array();
    return items == nullptr ? std::span<const Value>() : std::span(items->data(), items->size());
  }

  std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> items;
    for (const Value& item : list(key)) items.emplace_back(text_of(item));
    return items;
  }

  Object object(std::string_view key) const {
    return (*this)[key].is_object() ? (*this)[key].get_object() : Object();
  }

 private:
  Value value_;
};

}  // namespace assay::json
