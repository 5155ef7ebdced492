#include "query/engine/carried_pitfalls.h"

#include <map>

#include "base/json_record.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine {
namespace {

// No placeholder can have this name.
constexpr std::string_view kPitfallsParameter = "assay-pitfalls";

// Users' stores hold this shape: add to it, and never rename.
json::Object encode_pitfall(const Pitfall& pitfall) {
  return {{"kind", static_cast<int>(pitfall.kind)},
          {"key", pitfall.key},
          {"stand_ins", json::strings(pitfall.stand_ins)},
          {"columns", json::strings(std::vector(pitfall.columns.begin(), pitfall.columns.end()))},
          {"lacking", json::strings(pitfall.lacking)},
          {"is_picked", pitfall.is_picked},
          {"cause", pitfall.cause},
          {"remedy", pitfall.remedy}};
}

Pitfall decode_pitfall(const json::Value& encoded) {
  const json::Record stored(encoded);
  const std::vector<std::string> columns = stored.texts("columns");
  return {.kind = static_cast<Pitfall::Kind>(stored.integer("kind")),
          .key = stored.text("key"),
          .stand_ins = stored.texts("stand_ins"),
          .columns = {columns.begin(), columns.end()},
          .lacking = stored.texts("lacking"),
          .is_picked = stored.truth("is_picked"),
          .cause = stored.text("cause"),
          .remedy = stored.text("remedy")};
}

}  // namespace

// A mark is a pitfall's number, and the column's part in it. The first column describes each.
void mark_pitfalls(std::span<const ResultPitfall> pitfalls, std::span<Column> columns) {
  for (std::size_t number = 0; number < pitfalls.size(); ++number) {
    const ResultPitfall& each = pitfalls[number];
    const auto mark = [&](std::size_t place, std::string_view part, json::Value value) {
      if (place >= columns.size()) return;
      columns[place].pitfalls.push_back(json::Object{{"number", number}, {part, std::move(value)}});
    };
    mark(0, "pitfall", encode_pitfall(each.pitfall));
    if (each.key) mark(*each.key, "is_key", true);
    for (const std::size_t place : each.stand_ins) mark(place, "stands_in", true);
    for (const std::size_t place : each.columns) mark(place, "is_at_risk", true);
  }
}

std::vector<Pitfall> marked_pitfalls(std::span<const Column> columns) {
  std::map<std::int64_t, Pitfall> numbered;
  for (const Column& column : columns) {
    for (const json::Value& encoded : column.pitfalls) {
      const json::Record mark(encoded);
      Pitfall& pitfall = numbered[mark.integer("number")];
      if (mark["pitfall"].is_object()) pitfall = decode_pitfall(mark["pitfall"]);
      if (mark.truth("is_key")) pitfall.key = column.name;
      if (mark.truth("stands_in")) pitfall.stand_ins.push_back(column.name);
      if (mark.truth("is_at_risk")) pitfall.columns.insert(column.name);
    }
  }
  std::vector<Pitfall> pitfalls;
  pitfalls.reserve(numbered.size());
  for (auto& entry : numbered) pitfalls.push_back(std::move(entry.second));
  return pitfalls;
}

std::string remedy_without_key(const Pitfall& pitfall) {
  return "These rows no longer have the column " + sql::clickhouse::quote_name(pitfall.key) +
         ". Copy them again with it, or copy only those that add up.";
}

json::Array encode_pitfalls(std::span<const Pitfall> pitfalls) {
  json::Array encoded;
  for (const Pitfall& pitfall : pitfalls) encoded.push_back(encode_pitfall(pitfall));
  return encoded;
}

std::vector<Pitfall> decode_pitfalls(const json::Value& encoded) {
  std::vector<Pitfall> pitfalls;
  if (const json::Array* items = encoded.if_array())
    std::ranges::transform(*items, std::back_inserter(pitfalls), decode_pitfall);
  return pitfalls;
}

Parameter declare_pitfalls(const sql::TableName& table, std::span<const Pitfall> pitfalls) {
  return {std::string(kPitfallsParameter),
          json::write(json::Object{{"database", table.database},
                                   {"table", table.table},
                                   {"pitfalls", encode_pitfalls(pitfalls)}})};
}

void take_declared_pitfalls(Query& query, FindPitfalls& find) {
  std::vector<Pitfall> declared;
  std::erase_if(query.parameters, [&](const Parameter& parameter) {
    if (parameter.name != kPitfallsParameter) return false;
    const json::Record declaration = json::Record::parse(parameter.text);
    for (Pitfall& pitfall : decode_pitfalls(declaration["pitfalls"])) {
      pitfall.table = {declaration.text("database"), declaration.text("table")};
      declared.push_back(std::move(pitfall));
    }
    return true;
  });
  if (declared.empty()) return;
  find = [declared, of_files = std::move(find)](const CallContext& context) {
    std::vector<Pitfall> all = of_files ? of_files(context) : std::vector<Pitfall>();
    all.insert(all.end(), declared.begin(), declared.end());
    return all;
  };
}

}  // namespace assay::engine
