#include "query/warehouse/private_tables.h"

#include "base/json_record.h"
#include "base/text.h"

namespace assay::warehouse {
namespace {

sql::TableName lowered(const sql::TableName& table) {
  return {to_lower(table.database), to_lower(table.table)};
}

// dbt builds a table under a name with __dbt_tmp or the like after it, and dbt-clickhouse keeps a
// distributed table's rows in _local and a materialized view's query in _mv.
std::string_view owner_of(std::string_view table) {
  table = table.substr(0, table.find("__dbt_"));
  for (const std::string_view suffix : {"_local", "_mv"}) {
    if (table.ends_with(suffix)) table.remove_suffix(suffix.size());
  }
  return table;
}

json::Array encoded(const std::set<sql::TableName>& tables) {
  json::Array pairs;
  for (const auto& [database, table] : tables)
    pairs.push_back(json::strings(std::array{database, table}));
  return pairs;
}

sql::TableName decoded(const json::Value& pair) {
  return {std::string(json::text_of(pair.at(0))), std::string(json::text_of(pair.at(1)))};
}

}  // namespace

void PrivateTables::add(const sql::TableName& table) {
  tables_.insert(lowered(table));
  table_names_.insert(to_lower(table.table));
  add_name(table.table);
}

void PrivateTables::add_name(std::string_view name) {
  if (name.empty()) return;
  names_.insert(to_lower(name));
  lengths_.set(name.size() % lengths_.size());
}

void PrivateTables::remove_name(std::string_view name) {
  names_.erase(to_lower(name));
}

void PrivateTables::add_public(const sql::TableName& table) {
  sql::TableName name = lowered(table);
  if (tables_.contains(name)) return;
  if (table_names_.contains(name.table) || table_names_.contains(owner_of(name.table)))
    public_.insert(std::move(name));
}

bool PrivateTables::hides(const sql::TableName& table, bool in_any_database) const {
  const sql::TableName name = lowered(table);
  if (public_.contains(name)) return false;
  return std::ranges::any_of(std::array{name.table, std::string(owner_of(name.table))},
                             [&](const std::string& own) {
                               return in_any_database ? table_names_.contains(own)
                                                      : tables_.contains({name.database, own});
                             });
}

void PrivateTables::add_public_model(const sql::TableName& table) {
  public_models_.insert(lowered(table));
}

bool PrivateTables::is_public_model(const sql::TableName& table) const {
  return public_models_.contains(lowered(table));
}

void PrivateTables::add_closed(const sql::TableName& table) {
  closed_.insert(lowered(table));
}

bool PrivateTables::is_closed(const sql::TableName& table) const {
  // ClickHouse keeps a materialized view's rows in a table whose name does not tell whose they are.
  return !empty() &&
         (closed_.contains(lowered(table)) || closed_.contains(lowered({table.database})) ||
          table.table.starts_with(".inner"));
}

bool PrivateTables::is_reference(std::string_view before, std::string_view word) const {
  if (before.ends_with('`')) return true;
  const auto drop_quotes = [&] { before = before.substr(0, before.find_last_not_of("'\"` ") + 1); };
  drop_quotes();
  if (before.ends_with("ref(")) return true;
  if (!before.ends_with('.') && !before.ends_with(',')) return false;
  before.remove_suffix(1);
  drop_quotes();
  const auto start =
      std::find_if(before.rbegin(), before.rend(), [](char c) { return !is_word_char(c); });
  return tables_.contains(lowered({std::string(start.base(), before.end()), std::string(word)}));
}

bool PrivateTables::is_name(std::string_view name) const {
  return lengths_[name.size() % lengths_.size()] && names_.contains(to_lower(name));
}

std::string PrivateTables::scrub(std::string_view text) const {
  if (names_.empty()) return std::string(text);
  std::string clean;
  const auto* copied = text.begin();
  for (const auto* end = text.begin(); end != text.end();) {
    const auto* start = std::find_if(end, text.end(), [](char c) { return is_word_char(c); });
    end = std::find_if(start, text.end(), [](char c) { return !is_word_char(c); });
    const std::string_view word(start, end);
    const bool is_plain = !contains(word, '_');
    if (!is_name(word) && (is_plain || !is_name(owner_of(word)))) continue;
    if (is_plain && !is_reference({text.begin(), start}, word)) continue;
    clean.append(copied, start).append("[private]");
    copied = end;
  }
  return clean.append(copied, text.end());
}

void PrivateTables::scrub_strings(json::Value& value) const {
  if (value.is_string()) value = scrub(json::text_of(value));
  if (json::Array* items = value.if_array()) {
    for (json::Value& item : *items) scrub_strings(item);
  }
  if (!value.is_object()) return;
  json::Object clean;
  for (auto& member : value.get_object())
    scrub_strings(clean[scrub(member.key())] = std::move(member.value()));
  value = std::move(clean);
}

// Users' stores hold this shape: add to it, and never rename.
std::string PrivateTables::encode() const {
  return json::write(
      json::Object{{"tables", encoded(tables_)},
                   {"public", encoded(public_)},
                   {"public_models", encoded(public_models_)},
                   {"closed", encoded(closed_)},
                   {"names", json::strings(std::vector(names_.begin(), names_.end()))}});
}

PrivateTables PrivateTables::decode(std::string_view encoded) {
  const json::Value stored = json::parse(encoded);
  PrivateTables made;
  for (const json::Value& pair : stored.at("tables").as_array()) made.add(decoded(pair));
  for (const json::Value& pair : stored.at("public").as_array()) made.add_public(decoded(pair));
  for (const json::Value& pair : stored.at("closed").as_array()) made.add_closed(decoded(pair));
  for (const json::Value& name : stored.at("names").as_array()) made.add_name(json::text_of(name));
  const json::Record record(stored);
  for (const json::Value& pair : record.list("public_models")) made.add_public_model(decoded(pair));
  return made;
}

}  // namespace assay::warehouse
