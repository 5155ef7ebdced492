#include "query/warehouse/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/json_record.h"
#include "base/nearest.h"
#include "base/text.h"
#include "query/sql/text/edits.h"
#include "query/sql/text/sql_text.h"
#include "query/warehouse/computed.h"
#include "query/warehouse/grouping.h"

namespace assay::warehouse {
namespace {

constexpr std::size_t kMaxInputs = 20;
constexpr std::size_t kMaxInputNameBytes = 63;
constexpr const char* kInputForms =
    R"(Write each part as {"source": "...", "sql": "SELECT ..."}, or as {"result_id": "r_..."}.)";

Error bad_input(const std::string& message, std::string hint = kInputForms) {
  return {ErrorCode::kInvalidArgument, message, std::move(hint)};
}

// A host may send an object as a string.
json::Object object_in(const json::Value& value, std::string_view what) {
  if (value.is_null()) return {};
  if (value.is_object()) return value.get_object();
  if (!trim(json::text_of(value)).starts_with('{'))
    throw bad_input(fmt::format("{} must be an object.", what));
  return json::parse(json::text_of(value)).as_object();
}

// A part's fields, each of its own type.
json::Record read_input(const json::Value& given) {
  const std::vector<std::string> keys = {"source", "sql",     "database", "params",
                                         "using",  "columns", "result_id"};
  json::Object fields;
  for (const auto& [key, value] : object_in(given, "A part")) {
    if (!contains(keys, key))
      throw bad_input(fmt::format("There is no field {}.", abbreviate(key)),
                      nearest_hint(key, keys));
    if (value.is_null() || value == "") continue;
    const bool is_object = key == "params" || key == "using";
    if (!is_object && (key == "columns" ? !value.is_array() : !value.is_string()))
      throw bad_input(fmt::format("{} must be a {}.", key, key == "columns" ? "list" : "string"));
    fields[key] = is_object ? json::Value(object_in(value, key)) : value;
  }
  if (fields.contains("result_id") ? fields.size() > 1 : !fields.contains("sql"))
    throw bad_input("A part has either sql, or a result_id and nothing else.");
  return json::Record(std::move(fields));
}

QueryRequest statement_of(const json::Record& part) {
  return {part.text("sql"), part.text("source"), part.text("database"), part.object("params"),
          part.object("using")};
}

json::Object record_of(const QueryRequest& statement, std::span<const std::string> column_names) {
  json::Object record = {
      {"source", statement.source}, {"sql", statement.sql}, {"database", statement.database}};
  if (!statement.params.empty()) record["params"] = statement.params;
  if (!statement.inputs.empty()) record["using"] = statement.inputs;
  if (!column_names.empty()) record["columns"] = json::strings(column_names);
  return record;
}

void count_inputs(const json::Object& inputs, std::size_t& count) {
  for (const auto& entry : inputs) {
    if (++count > kMaxInputs) {
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("using has more than {} parts, with those behind its stored results.",
                              kMaxInputs),
                  "Join some of them first, with create_scratch_table.");
    }
    const json::Object part = object_in(entry.value(), "Each part of using");
    count_inputs(object_in(json::member(part, "using"), "using"), count);
  }
}

void check_count(const json::Object& inputs) {
  std::size_t count = 0;
  count_inputs(inputs, count);
}

json::Object recall_input(const Warehouse& warehouse, const std::string& id, Input& input,
                          const CallContext& context) {
  const Caller nobody;
  const Receipt& receipt =
      input.stored
          .emplace(warehouse.recall(id, context.caller() == nullptr ? nobody : *context.caller(),
                                    context))
          .receipt;
  require_every_group(receipt, "totals of it");
  std::vector<std::string> names;
  if (receipt.has_model_names) names = engine::distinct_names(receipt.columns);
  // No statement gives the rows that assay computed, or read from a chain.
  json::Object record;
  if (computation_of(receipt.sql).empty() && !receipt.sql.starts_with(kChainMark)) {
    record = record_of({receipt.sql, receipt.source, receipt.database, receipt.params,
                        to_fetch_again(receipt.inputs)},
                       names);
  }
  if (receipt.truncated) {
    constexpr std::size_t kMaxQuotedBytes = 2000;
    const std::string live = json::write(record);
    // A model's SQL ends in the limit that cut it, and a parameter may be a secret.
    const bool is_quotable = !record.empty() && !receipt.has_model_names &&
                             receipt.params.empty() && receipt.inputs.empty();
    throw Error(ErrorCode::kTooLarge,
                fmt::format("The result {} is truncated, so a join would miss rows or values.", id),
                !is_quotable || live.size() > kMaxQuotedBytes
                    ? "Give its source and sql in place of result_id, or make the result whole."
                    : "Give its statement, which is fetched whole: " + live);
  }
  record["result_id"] = id;
  return record;
}

// Returns what a receipt records of it.
json::Object admit_input(const Warehouse& warehouse, const json::Record& part,
                         const QueryRequest& whole, Input& input, const CallContext& context) {
  if (part["sql"].is_null()) return recall_input(warehouse, part.text("result_id"), input, context);
  QueryRequest request = statement_of(part);
  request.cubes_at = whole.cubes_at;
  if (trim(whole.sql).starts_with(kNoFinalMark) && !trim(request.sql).starts_with(kNoFinalMark))
    request.sql = fmt::format("{}\n{}", kNoFinalMark, request.sql);
  const Admitted& query = input.query.emplace(warehouse.admit(std::move(request), context));
  if (query.admission().kind != guard::StatementKind::kSelect) {
    throw Error(query.admission().kind == guard::StatementKind::kWrite
                    ? ErrorCode::kNotReadOnly
                    : ErrorCode::kInvalidArgument,
                "A part must be a SELECT.");
  }
  input.column_names = part.texts("columns");
  QueryRequest resolved = query.request();
  if (query.inputs() != nullptr) resolved.inputs = query.inputs()->record;
  return record_of(resolved, input.column_names);
}

}  // namespace

std::vector<std::string> Input::tables() const {
  if (query) return query->tables();
  return stored ? stored->receipt.tables : std::vector<std::string>();
}

Origins Input::origins() const {
  if (!stored) return query ? query->origins() : Origins();
  Origins all = origins_of(stored->receipt);
  for (Origin& origin : all) {
    if (origin.copied_at == 0) origin.copied_at = stored->receipt.created_at;
  }
  return all;
}

Error in_input(std::string_view name, const Error& error) {
  return {error.code(), fmt::format("In using.{}: {}", name, error.what()), error.hint()};
}

Inputs admit_inputs(const Warehouse& warehouse, const QueryRequest& request,
                    const CallContext& context) {
  check_count(request.inputs);
  Inputs inputs;
  for (const auto& [name, given] : request.inputs) {
    if (name.size() > kMaxInputNameBytes || !sql::is_plain_name(name)) {
      throw bad_input(
          fmt::format("A name in using must be 1 to {} letters, digits or _, and not start with a "
                      "digit.",
                      kMaxInputNameBytes),
          R"(Write it like {"customers": {"source": "...", "sql": "SELECT ..."}}.)");
    }
    // The stand-in is replaced after the guard, so no caller may be able to spell it.
    Input& input = inputs.parts.emplace_back(Input{
        .name = std::string(name), .stand_in = fmt::format("SELECT '{}'", random_id("input_"))});
    try {
      inputs.record[name] = admit_input(warehouse, read_input(given), request, input, context);
    } catch (const Error& error) {
      throw in_input(name, error);
    }
  }
  check_count(inputs.record);
  return inputs;
}

std::string with_stand_ins(std::string_view sql, const sql::Dialect& dialect, Inputs& inputs) {
  const sql::SqlText text(sql, dialect);
  sql::Edits edits(sql);
  std::set<std::string> read;
  const std::vector<sql::TableUse> uses = text.table_uses();
  std::set<std::string> qualified;
  for (const sql::TableUse& use : uses) {
    if (!use.name.database.empty()) qualified.insert(use.name.table);
  }
  for (const sql::TableUse& use : uses) {
    const auto input = std::ranges::find(inputs.parts, use.name.table, &Input::name);
    if (!use.name.database.empty() || input == inputs.parts.end()) continue;
    if (read.insert(input->name).second && text.defines(input->name)) {
      throw bad_input(
          fmt::format("{} is the name of both a part of using and a WITH query.", input->name),
          "Rename one of them.");
    }
    // ClickHouse would take name.column for the table's, even where the table has an alias.
    if (qualified.contains(input->name)) {
      throw bad_input(fmt::format("The statement reads both a part of using and a table named {}.",
                                  input->name),
                      "Give the part another name.");
    }
    edits.replace(use.text, fmt::format("({}){}", input->stand_in,
                                        use.lacks_alias ? " AS " + std::string(use.text) : ""));
  }
  std::erase_if(inputs.parts, [&](const Input& input) {
    return !read.contains(input.name) && inputs.record.erase(input.name) > 0;
  });
  return edits.apply();
}

void check_stand_ins(const guard::Admission& admission, const QueryRequest& request,
                     const sql::Dialect& dialect) {
  const std::vector<sql::TableUse> uses = sql::SqlText(admission.sql, dialect).table_uses();
  for (const sql::TableName& table : admission.tables) {
    if (table.database != request.database || !request.inputs.contains(table.table) ||
        std::ranges::count(uses, table, &sql::TableUse::name) > 0)
      continue;
    throw bad_input(fmt::format("{} of using cannot be read in this form.", table.table),
                    "Write its name after FROM, JOIN or IN.");
  }
}

std::string source_for(const Warehouse& warehouse, const QueryRequest& request) {
  const Source* joining = warehouse.find_source(std::string(kJoiningSource));
  if (request.inputs.empty() || !request.source.empty() || joining == nullptr)
    return request.source;
  guard::check_size(request.sql);
  const sql::SqlText text(request.sql, joining->engine->dialect());
  const auto is_own = [&](const sql::TableUse& use) {
    return use.name.database.empty() &&
           (request.inputs.contains(use.name.table) || text.defines(use.name.table));
  };
  return std::ranges::all_of(text.table_uses(), is_own) ? joining->name : request.source;
}

void settle_inputs(const Warehouse& warehouse, QueryRequest& request, const CallContext& context) {
  if (request.inputs.empty()) return;
  request.source = source_for(warehouse, request);
  request.inputs =
      to_fetch_again(admit_inputs(warehouse, request, warehouse.timed(context)).record);
  for (const auto& entry : request.inputs) {
    const std::string id(json::text_of(json::member(entry.value(), "result_id")));
    if (!id.empty()) warehouse.receipts().cite(id, *context.caller());
  }
}

json::Object to_fetch_again(const json::Object& record) {
  json::Object inputs = record;
  for (auto& entry : inputs) {
    json::Object* part = entry.value().if_object();
    if (part == nullptr || !part->contains("sql")) continue;
    part->erase("result_id");
    if (const json::Object* inner = json::member(*part, "using").if_object())
      (*part)["using"] = to_fetch_again(*inner);
  }
  return inputs;
}

std::vector<QueryRequest> statements_in(const json::Object& inputs) {
  std::vector<QueryRequest> statements;
  for (const auto& entry : inputs) {
    QueryRequest statement = statement_of(json::Record(entry.value()));
    std::ranges::move(statements_in(statement.inputs), std::back_inserter(statements));
    if (!statement.sql.empty()) statements.push_back(std::move(statement));
  }
  return statements;
}

std::string sql_with_parts(const Receipt& receipt) {
  std::string sql = receipt.sql;
  for (const QueryRequest& part : statements_in(receipt.inputs)) (sql += "\n;") += part.sql;
  return sql;
}

}  // namespace assay::warehouse
