#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

namespace assay::sql::translation {

// A part of libpg_query's tree, which must outlive it. A part that is absent is empty.
class Node {
 public:
  Node() = default;
  explicit Node(const json::Value& value) : value_(value.is_null() ? nullptr : &value) {}

  explicit operator bool() const { return value_ != nullptr; }
  Node operator[](std::string_view key) const;

  // A node is {"<kind>": <body>}.
  std::string_view kind() const;
  Node body() const { return (*this)[kind()]; }

  std::vector<Node> items() const;
  std::vector<std::pair<std::string_view, Node>> members() const;
  std::string_view text() const;
  std::int64_t number() const;
  // The parts of a dotted name, with "*" for a star.
  std::vector<std::string> names() const;
  // A function's, type's or operator's. It keeps any schema but pg_catalog.
  std::string name() const;

  // Refuses a body that has any other member, so that no clause is passed over.
  void allow_only(std::initializer_list<std::string_view> keys) const;

 private:
  const json::Value* value_ = nullptr;
};

// The tree of one SELECT or EXPLAIN. Nothing for any other text, and for one that uses a function,
// type or operator that only ClickHouse has: `rejection` then says why.
std::optional<json::Value> read_query(std::string_view sql, std::string& rejection);

}  // namespace assay::sql::translation
