#include "query/warehouse/origin.h"

#include "base/json_record.h"
#include "base/text.h"
#include "platform/store/source_ids.h"
#include "query/policy/kept_views.h"
#include "query/sql/scope.h"
#include "query/warehouse/model_rules.h"
#include "query/warehouse/origin_rules.h"

namespace assay::warehouse {
namespace {

bool is_snapshot(const sql::TableName& table) {
  return table.table.starts_with(kSnapshotPrefix);
}

json::Object encode_access(const TableAccess& access) {
  json::Array filter;
  for (const auto& conditions : access.row_filter)
    filter.push_back(json::Array(conditions.begin(), conditions.end()));
  return {{"id", access.id}, {"row_filter", std::move(filter)}};
}

TableAccess decode_access(const json::Record& stored) {
  TableAccess access{.id = stored.text("id")};
  for (const json::Value& listed : stored.list("row_filter")) {
    std::set<std::string> conditions;
    for (const json::Value& each : listed.as_array()) conditions.emplace(json::text_of(each));
    access.row_filter.insert(std::move(conditions));
  }
  return access;
}

}  // namespace

void add_origins(Origins& origins, std::span<const Origin> more) {
  for (const Origin& origin : more) {
    if (!contains(origins, origin)) origins.push_back(origin);
  }
}

Origin origin_of_tables(std::string source, std::span<const std::string> tables) {
  Origin origin{.source = std::move(source)};
  for (const std::string& name : tables) {
    const std::size_t dot = name.find('.');
    origin.tables.push_back({name.substr(0, dot), name.substr(dot + 1)});
  }
  // A cube's name is no table. The table of its snapshot is listed too, and speaks for it.
  if (std::ranges::any_of(origin.tables, is_snapshot)) {
    std::erase_if(origin.tables, [](const sql::TableName& table) {
      return table.database == sql::kCubesDatabase;
    });
  }
  return origin;
}

Origin of_first_source(Origin origin) {
  // A snapshot's rows are not those of the source that holds it.
  if (!std::ranges::all_of(origin.tables, is_snapshot))
    origin.source_id = store::SourceIds::first_id(origin.source);
  return origin;
}

// Users' stores hold this shape: add to it, and never rename. The params are kept as text, since
// they may already nest as deep as JSON is read.
json::Array encode_origins(std::span<const Origin> origins) {
  json::Array encoded;
  for (const Origin& origin : origins) {
    json::Array tables;
    for (const sql::TableName& table : origin.tables) {
      json::Array entry = json::strings(std::array{table.database, table.table});
      if (origin.access.contains(table)) entry.push_back(encode_access(origin.access.at(table)));
      tables.push_back(std::move(entry));
    }
    encoded.push_back(json::Object{{"source", origin.source},
                                   {"source_id", origin.source_id},
                                   {"database_role", origin.database_role},
                                   {"tables", std::move(tables)},
                                   {"sql", origin.sql},
                                   {"database", origin.database},
                                   {"params", json::write(origin.params)}});
    if (!origin.policy.empty()) encoded.back().as_object()["policy"] = origin.policy;
    if (origin.copied_at == 0) continue;
    json::Array versions;
    for (const auto& [table, version] : origin.versions)
      versions.push_back(json::strings(std::array{table.database, table.table, version}));
    encoded.back().as_object().insert(
        {{"copied_at", origin.copied_at}, {"versions", std::move(versions)}});
  }
  return encoded;
}

Origins decode_origins(const json::Value& encoded) {
  Origins origins;
  if (encoded.is_null()) return origins;
  for (const json::Value& each : encoded.as_array()) {
    const json::Record stored(each);
    Origin& origin =
        origins.emplace_back(Origin{.source = stored.text("source"),
                                    .database_role = stored.text("database_role"),
                                    .sql = stored.text("sql"),
                                    .database = stored.text("database"),
                                    .params = json::parse(stored.text("params")).as_object(),
                                    .source_id = stored.text("source_id"),
                                    .copied_at = stored.integer("copied_at"),
                                    .policy = stored.object("policy")});
    for (const json::Value& entry : stored.list("versions")) {
      const auto part = [&](std::size_t at) { return std::string(json::text_of(entry.at(at))); };
      origin.versions[{part(0), part(1)}] = part(2);
    }
    for (const json::Value& entry : stored.list("tables")) {
      const sql::TableName& table = origin.tables.emplace_back(
          std::string(json::text_of(entry.at(0))), std::string(json::text_of(entry.at(1))));
      if (entry.as_array().size() > 2)
        origin.access[table] = decode_access(json::Record(entry.at(2)));
    }
  }
  return origins;
}

std::vector<std::string> rules_of(std::span<const Origin> origins) {
  std::vector<std::string> rules;
  for (const Origin& origin : origins) {
    if (origin.policy.empty()) continue;
    std::vector<std::string> own = policy::KeptViews(origin.policy).rules();
    std::ranges::move(json::Record(json::member(origin.policy, kModelViewKey)).texts("rules"),
                      std::back_inserter(own));
    for (std::string& rule : own) {
      if (!contains(rules, rule)) rules.push_back(std::move(rule));
    }
  }
  return rules;
}

void note_tables(json::Object& trail, std::span<const std::string> tables,
                 std::span<const Origin> origins) {
  trail["tables"] = json::strings(tables);
  std::vector<std::string> behind;
  for (const Origin& origin : origins) {
    for (const sql::TableName& table : origin.tables) {
      std::string name = table.text();
      if (!contains(tables, name) && !contains(behind, name)) behind.push_back(std::move(name));
    }
  }
  if (!behind.empty()) trail["copied_from"] = json::strings(behind);
  if (const auto rules = rules_of(origins); !rules.empty()) trail["rules"] = json::strings(rules);
}

}  // namespace assay::warehouse
