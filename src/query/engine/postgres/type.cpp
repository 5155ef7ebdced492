#include "query/engine/postgres/type.h"

#include <algorithm>
#include <array>

#include "base/json.h"
#include "base/text.h"

namespace assay::engine::postgres {
namespace {

using Kind = Type::Kind;
using Find = std::function<std::shared_ptr<const Type>(std::uint32_t)>;

// to_json() reads a column that servers before 14 lack.
constexpr std::string_view kTypesSql = R"sql(
  SELECT t.oid, pg_catalog.format_type(t.oid, NULL), t.typtype, t.typdelim,
    CASE WHEN t.typtype = 'd' THEN t.typbasetype
         WHEN t.typlen = -1 AND t.typelem <> 0 THEN t.typelem
         WHEN t.typtype IN ('r', 'm') THEN (
           SELECT r.rngsubtype FROM pg_catalog.pg_range r
           WHERE t.oid::text IN (r.rngtypid::text, pg_catalog.to_json(r) ->> 'rngmultitypid')) END,
    CASE WHEN t.typtype = 'c' THEN (
      SELECT pg_catalog.json_agg(ARRAY[a.attname::text, a.atttypid::text] ORDER BY a.attnum)
      FROM pg_catalog.pg_attribute a
      WHERE a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped) END
  FROM pg_catalog.pg_type t WHERE )sql";

// The ids are fixed in PostgreSQL's src/include/catalog/pg_type.dat.
constexpr auto kKinds = std::to_array<std::pair<std::uint32_t, Kind>>({
    {16, Kind::kBool},        {17, Kind::kBytes},         {20, Kind::kInteger},
    {21, Kind::kInteger},     {22, Kind::kVector},        {23, Kind::kInteger},
    {26, Kind::kInteger},     {28, Kind::kInteger},       {29, Kind::kInteger},
    {30, Kind::kVector},      {114, Kind::kJson},         {700, Kind::kFloat},
    {701, Kind::kFloat},      {790, Kind::kMoney},        {1082, Kind::kDate},
    {1114, Kind::kTimestamp}, {1184, Kind::kTimestampTz}, {1266, Kind::kTimeTz},
    {1700, Kind::kNumeric},   {2249, Kind::kRecord},      {2950, Kind::kUuid},
    {3802, Kind::kJson},      {5069, Kind::kInteger},
});

std::uint32_t id_of(std::string_view text) {
  return parse_number<std::uint32_t>(text).value_or(0);
}

std::shared_ptr<const Type> read_type(const std::vector<std::string>& row, const Find& find) {
  const std::string& category = row.at(2);
  const std::uint32_t inner = id_of(row.at(4));
  Type type = category == "d" ? *find(inner) : Type();
  type.name = row.at(1);
  type.delimiter = row.at(3).at(0);
  const auto* known =
      std::ranges::find(kKinds, id_of(row.at(0)), [](const auto& pair) { return pair.first; });
  if (known != kKinds.end()) {
    type.kind = known->second;
  } else if (category == "c") {
    type.kind = Kind::kComposite;
    const json::Value fields = json::parse(row.at(5).empty() ? "[]" : row.at(5));
    for (const json::Value& field : fields.as_array()) {
      type.field_names.emplace_back(json::text_of(field.at(0)));
      type.items.push_back(find(id_of(json::text_of(field.at(1)))));
    }
  } else if (category != "d" && inner != 0) {
    type.kind = category == "r" || category == "m" ? Kind::kRange : Kind::kArray;
    type.items = {find(inner)};
  }
  return std::make_shared<const Type>(std::move(type));
}

}  // namespace

Shape Type::shape() const {
  switch (kind) {
    case Kind::kText:
    case Kind::kTimeTz:
    case Kind::kRange: return Shape::kText;
    case Kind::kBool: return Shape::kBool;
    case Kind::kInteger: return Shape::kInteger;
    case Kind::kFloat: return Shape::kFloat;
    case Kind::kNumeric:
    case Kind::kMoney: return Shape::kDecimal;
    case Kind::kBytes: return Shape::kBytes;
    case Kind::kDate: return Shape::kDate;
    case Kind::kTimestamp: return Shape::kLocalTime;
    case Kind::kTimestampTz: return Shape::kInstant;
    case Kind::kUuid: return Shape::kUuid;
    default: return Shape::kNested;
  }
}

bool Type::holds(Kind wanted) const {
  return kind == wanted ||
         std::ranges::any_of(items, [&](const auto& item) { return item->holds(wanted); });
}

void TypeCatalog::learn_built_ins(const Ask& ask) {
  std::unique_lock lock(mutex_);
  if (!built_in_.empty()) return;
  lock.unlock();
  // Ids below 10000 are the same in every version. The catalogs' row types are not.
  std::map<std::uint32_t, std::vector<std::string>> rows;
  for (auto& row : ask(std::string(kTypesSql) +
                           "t.oid < 10000 AND t.typtype <> 'c' AND t.typname NOT LIKE '\\_pg\\_%'",
                       {}))
    rows[id_of(row.at(0))] = row;
  std::map<std::uint32_t, std::shared_ptr<const Type>> types;
  const Find build = [&](std::uint32_t id) {
    if (!types.contains(id))
      types[id] = rows.contains(id) ? read_type(rows[id], build) : find(id, ask);
    return types[id];
  };
  for (const auto& [id, row] : rows) build(id);
  lock.lock();
  built_in_ = std::move(types);
}

std::shared_ptr<const Type> TypeCatalog::find(std::uint32_t id, const Ask& ask) {
  std::unique_lock lock(mutex_);
  if (const auto found = built_in_.find(id); found != built_in_.end()) return found->second;
  lock.unlock();
  const std::string key = std::to_string(id);
  if (auto recent = others_.find(key)) return *recent;

  const Texts rows = ask(std::string(kTypesSql) + "t.oid = $1", std::array{key.c_str()});
  if (rows.empty())
    throw Error(ErrorCode::kUnavailable, "A column's type was dropped while the query ran.",
                "Call again.");
  auto type = read_type(rows.front(), [&](std::uint32_t inner) { return find(inner, ask); });
  // Fields can be renamed at any time, and values would then stand under the wrong names.
  if (!type->holds(Kind::kComposite)) others_.keep(key, type);
  return type;
}

}  // namespace assay::engine::postgres
