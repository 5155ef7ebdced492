#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "query/engine/engine.h"
#include "query/engine/pitfalls.h"

// A pitfall travels with the rows of its table. The engine marks the columns of a result, whoever
// keeps the rows keeps the marks, and a query on the copy declares them in a parameter.
namespace assay::engine {

// A pitfall of a result. Its columns are known by their places, since a copy may rename them.
struct ResultPitfall {
  Pitfall pitfall;  // It names no columns. Its "*" stays.
  std::optional<std::size_t> key;
  std::vector<std::size_t> stand_ins;
  std::vector<std::size_t> columns;
};

void mark_pitfalls(std::span<const ResultPitfall> pitfalls, std::span<Column> columns);
// Those that mark_pitfalls() left, under the names that the columns have now.
std::vector<Pitfall> marked_pitfalls(std::span<const Column> columns);

// For rows that have lost the key of `pitfall`.
std::string remedy_without_key(const Pitfall& pitfall);

// Without their tables' names.
json::Array encode_pitfalls(std::span<const Pitfall> pitfalls);
// None for null.
std::vector<Pitfall> decode_pitfalls(const json::Value& encoded);

Parameter declare_pitfalls(const sql::TableName& table, std::span<const Pitfall> pitfalls);
// Removes the declarations from `query`, and adds them to what `find` gives.
void take_declared_pitfalls(Query& query, FindPitfalls& find);

}  // namespace assay::engine
