#include "server/audit/redaction.h"

#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "base/secrets.h"
#include "base/text.h"
#include "query/sql/clickhouse_redaction.h"

namespace assay::audit {
namespace {

// No argument that a tool accepts is longer than this, so more need not be searched or kept.
constexpr std::size_t kMaxTextBytes = std::size_t{256} << 10U;

json::Value redacted_string(std::string_view text) {
  // A host may send an object as a string. One that does not parse could hide anything.
  if (trim(text).starts_with('{')) {
    try {
      return json::Value(json::write(redacted(json::parse(text))));
    } catch (const Error&) {
      return json::Value(kRedacted);
    }
  }
  return json::Value(sql::clickhouse::redact_sql(abbreviate(text, kMaxTextBytes)));
}

}  // namespace

json::Value redacted(const json::Value& value) {
  if (value.is_string()) return redacted_string(json::text_of(value));
  if (const json::Array* array = value.if_array()) {
    json::Array items;
    items.reserve(array->size());
    for (const json::Value& item : *array) items.push_back(redacted(item));
    return items;
  }
  if (!value.is_object()) return value;
  std::map<std::string_view, const json::Value*> sorted;
  for (const auto& entry : value.get_object()) sorted.emplace(entry.key(), &entry.value());
  json::Object members;
  for (const auto& [key, member] : sorted) {
    members[key] = is_secret_name(key) ? json::Value(kRedacted) : redacted(*member);
  }
  return members;
}

std::string redacted_hash(const json::Fields& result) {
  std::map<std::string_view, const json::Fields::Field*> sorted;
  for (const auto& field : result.fields()) sorted.emplace(field.name, &field);
  Sha256 hash;
  std::string pending = "{";
  for (const auto& [name, field] : sorted) {
    if (field != sorted.begin()->second) pending += ',';
    json::write_string(pending, name);
    pending += ':';
    if (is_secret_name(name)) {
      json::write_string(pending, kRedacted);
    } else if (const auto* text = std::get_if<std::string>(&field->content)) {
      hash.add(std::exchange(pending, {}));
      hash.add(*text);
    } else {
      json::write(pending, redacted(std::get<json::Value>(field->content)));
    }
  }
  hash.add(pending + '}');
  return std::move(hash).finish();
}

}  // namespace assay::audit
