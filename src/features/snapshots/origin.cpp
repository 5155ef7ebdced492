#include "features/snapshots/origin.h"

#include <fmt/core.h>

#include "base/json_record.h"
#include "query/engine/clickhouse/type.h"

// Users' stores hold an origin's shape: add to it, and never rename.
namespace assay::snapshots {
namespace {

using sql::translation::Locale;
using sql::translation::Type;
using TypeKind = sql::translation::Kind;

// Characters 233 and 223 are é and ß. The name of the locale's column depends on the version.
constexpr std::string_view kLocaleSql = R"sql(
  SELECT pg_catalog.current_setting('TimeZone'), 'a' < 'B',
    COALESCE(facts ->> 'datlocale', facts ->> 'daticulocale', facts ->> 'datcollate'),
    pg_catalog.upper(accented) <> accented, pg_catalog.length(pg_catalog.upper(sharp)) > 1,
    (SELECT COALESCE(pg_catalog.json_object_agg(name, labels), '{{}}') FROM (
      SELECT pg_catalog.format_type(enumtypid, NULL) AS name,
        pg_catalog.json_agg(enumlabel ORDER BY enumsortorder) AS labels
      FROM pg_catalog.pg_enum GROUP BY enumtypid) AS enums), {}
  FROM (
    SELECT pg_catalog.to_json(d) AS facts,
      pg_catalog.chr(CASE WHEN encoding = 6 THEN 233 ELSE 97 END) AS accented,
      pg_catalog.chr(CASE WHEN encoding = 6 THEN 223 ELSE 97 END) AS sharp
    FROM pg_catalog.pg_database d WHERE datname = pg_catalog.current_database()) AS own)sql";

bool is_plain_text(std::string_view type) {
  return is_one_of(type, {"text", "character varying", "character"});
}

// SQL for how a collation orders signs. `no_text` is a NULL that has the collation.
std::string signs_test(std::string_view no_text) {
  const auto keeps_order = [&](std::string_view words) {
    return fmt::format(
        "(SELECT pg_catalog.array_agg(word ORDER BY COALESCE({0}, word)) = words "
        "FROM pg_catalog.string_to_array($words${1}$words$, '/') AS words, "
        "pg_catalog.unnest(words) AS word GROUP BY words)",
        no_text, words);
  };
  return fmt::format("CASE WHEN {} THEN '' WHEN {} THEN '{}' ELSE '{}' END",
                     keeps_order("1-2/11/b d/b_d/b-d/b,d/b.d/b'd/b(d/b&d/b+d/bb"),
                     keeps_order("1-1/11/1-2/-bb/b b/b&b/b'b/b+b/b-b/b.b/b_b/bb/bb-/b d/b-d"),
                     sql::translation::kSignsLast, sql::translation::kSignsUnknown);
}

// The language of a collation such as en_US.utf8 or "sv-x-icu". "?" when its name does not tell its
// order.
std::string language_in(std::string_view name) {
  consume(name, "\"");
  const std::string language(name.substr(0, name.find_first_of("_-.\"")));
  if (name.find("-u-") != std::string_view::npos || contains(name, '@')) return "?";
  // These languages do not change Unicode's default order.
  if (is_one_of(language, {"English", "und", "unicode", "de", "fr", "it", "nl", "pt"})) return "en";
  return language.size() == 2 ? language : "?";
}

// A column may have a collation of its own. The outer join gives one row, and reads none.
void add_collations(const warehouse::Source& source, const warehouse::Admitted& query,
                    json::Array& columns, const CallContext& context) {
  std::vector<std::string> names;
  std::vector<std::string> tests;
  std::vector<json::Object*> texts;
  for (json::Value& column : columns) {
    names.push_back(fmt::format("c{}", names.size()));
    if (!is_plain_text(json::text_of(column.at("type")))) continue;
    texts.push_back(&column.as_object());
    tests.push_back(
        fmt::format("ARRAY[pg_catalog.pg_collation_for({0}), (COALESCE({0}, 'a') < 'B')::text, "
                    "(COALESCE({0}, 'a') = 'A')::text, {1}]",
                    names.back(), signs_test(names.back())));
  }
  if (texts.empty()) return;
  const std::string sql = fmt::format(
      "SELECT {} FROM (SELECT 1) AS one LEFT JOIN (SELECT * FROM ({}) AS own LIMIT 0) AS no_rows "
      "({}) "
      "ON true",
      join(tests, ", "), query.admission().sql, join(names, ", "));
  const auto rows =
      source.engine->fetch({.sql = sql, .database = query.request().database}, context);
  for (std::size_t at = 0; at < texts.size(); ++at) {
    const json::Value facts = json::parse(rows.at(0).at(at));
    const std::string_view name = json::text_of(facts.at(0));
    if (facts.at(2) == "true") (*texts[at])["type"] = "text that ignores case";
    if (name != "\"default\"")
      (*texts[at])["collation"] =
          facts.at(1) == "true" ? language_in(name).append(json::text_of(facts.at(3))) : "";
  }
}

Type kept_as_text(const json::Record& facts) {
  const std::string name = facts.text("type");
  if (name.empty() || name == "name" || is_plain_text(name)) {
    Type type{name == "character" ? TypeKind::kChar : TypeKind::kText};
    if (facts["collation"].is_string()) type.collation = facts.text("collation");
    return type;
  }
  if (facts.truth("has_plain_dates")) return {TypeKind::kDate};
  const bool is_label =
      !facts.list("labels").empty() || is_one_of(name, {"uuid", "date", "time without time zone"});
  return {.kind = is_label ? TypeKind::kLabel : TypeKind::kOpaque,
          .name = name,
          .labels = facts.texts("labels")};
}

Type type_of(const std::string& stored_type, const json::Record& facts) {
  using Stored = engine::clickhouse::Type;
  Stored stored = engine::clickhouse::parse_type(stored_type);
  if (stored.kind == Stored::Kind::kNullable) stored = Stored(stored.items.front());
  // A copy gives a numeric without a declared scale at least this many places.
  constexpr int kUndeclaredScale = 6;
  switch (stored.kind) {
    case Stored::Kind::kBool: return {TypeKind::kBool};
    case Stored::Kind::kInteger:
      if (stored.width + (stored.is_signed ? 0 : 1) > sizeof(std::int64_t))
        return {TypeKind::kNumeric};
      return {facts.text("type") == "bigint" ? TypeKind::kBigint : TypeKind::kInteger};
    case Stored::Kind::kFloat:
      return {facts.text("type") == "real" ? TypeKind::kReal : TypeKind::kFloat};
    case Stored::Kind::kDecimal:
      return {TypeKind::kNumeric, stored.scale,
              facts.value().is_null() ? stored.scale < kUndeclaredScale : facts.truth("has_scale")};
    case Stored::Kind::kDate: return {TypeKind::kDate};
    case Stored::Kind::kDateTime:
      return {stored.is_zoneless ? TypeKind::kTimestamp : TypeKind::kInstant};
    case Stored::Kind::kUuid: return {.kind = TypeKind::kLabel, .name = "uuid"};
    case Stored::Kind::kEnum:
    case Stored::Kind::kString: return kept_as_text(facts);
    default: return {.kind = TypeKind::kOpaque, .name = stored_type};
  }
}

}  // namespace

json::Value ask_origin(const warehouse::Source& source, const warehouse::Admitted& query,
                       std::span<const engine::Column> columns, const CallContext& context) {
  const std::vector<std::string> facts =
      source.engine
          ->fetch({.sql = fmt::format(kLocaleSql, signs_test("NULL")),
                   .database = query.request().database},
                  context)
          .at(0);
  const json::Value enums = json::parse(facts.at(5));
  json::Array described;
  for (const engine::Column& column : columns) {
    described.push_back(json::Object{{"type", column.type},
                                     {"has_scale", column.scale.has_value()},
                                     {"has_plain_dates", column.shape == engine::Shape::kDate},
                                     {"labels", json::member(enums, column.type)}});
  }
  add_collations(source, query, described, context);
  return json::Object{
      {"zone", facts.at(0)},
      {"collation", facts.at(1) == "true" ? language_in(facts.at(2)) + facts.at(6) : ""},
      {"changes_accents", facts.at(3) == "true"},
      {"changes_lengths", facts.at(4) == "true"},
      {"columns", std::move(described)}};
}

json::Value inherit_origin(const Snapshot& read,
                           std::span<const sql::translation::Column> columns) {
  if (!read.origin.is_object()) return nullptr;
  json::Array described;
  for (const sql::translation::Column& column : columns) {
    const Type& type = column.type;
    json::Object facts{{"type", sql::translation::postgres_name(type)},
                       {"has_scale", type.has_exact_scale},
                       {"has_plain_dates", type.kind == sql::translation::Kind::kDate},
                       {"labels", json::strings(type.labels)}};
    if (type.collation) facts["collation"] = *type.collation;
    described.push_back(std::move(facts));
  }
  json::Value origin = read.origin;
  origin.at("columns") = std::move(described);
  return origin;
}

Locale locale_of(const Snapshot& snapshot) {
  if (snapshot.origin.is_null()) return {};
  const json::Record facts(snapshot.origin);
  return {facts.text("zone"), facts.text("collation"),
          facts.truth("changes_lengths")   ? Locale::Letters::kFull
          : facts.truth("changes_accents") ? Locale::Letters::kOneForOne
                                           : Locale::Letters::kAscii};
}

std::vector<sql::translation::Column> columns_of(const Snapshot& snapshot) {
  const json::Record origin(snapshot.origin);
  const std::span<const json::Value> described = origin.list("columns");
  std::vector<sql::translation::Column> columns;
  for (const engine::ColumnDescription& column : snapshot.columns) {
    const json::Record facts(columns.size() < described.size() ? described[columns.size()]
                                                               : nullptr);
    columns.push_back({column.name, type_of(column.type, facts), column.type});
  }
  return columns;
}

}  // namespace assay::snapshots
