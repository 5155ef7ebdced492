#include "query/warehouse/joining_hint.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>

#include "base/secrets.h"
#include "base/text.h"
#include "query/sql/text/edits.h"
#include "query/sql/text/sql_text.h"
#include "query/warehouse/inputs.h"

namespace assay::warehouse {
namespace {

// A hint is not worth a long wait for a source that is down.
constexpr double kSearchSeconds = 2;
constexpr std::size_t kMaxSearchedDatabases = 20;
constexpr std::size_t kMaxCallBytes = 4000;

struct Place {
  const Source* source = nullptr;
  sql::TableName table;

  auto operator<=>(const Place&) const = default;
};

// Finds tables as list_tables would show them to the caller, and so reveals no others.
class TableLocator {
 public:
  TableLocator(const Warehouse& warehouse, const Source& asked, std::string database,
               const CallContext& context)
      : warehouse_(warehouse), asked_(asked), database_(std::move(database)), context_(context) {}

  // `path` is a table's name, after any of its source's and its database's.
  std::optional<Place> locate(std::span<const std::string> path) {
    const std::string& table = path.back();
    const std::string qualifier = path.size() > 1 ? path[path.size() - 2] : "";
    if (path.size() <= 2) {
      Place own{&asked_, {qualifier.empty() ? database_ : qualifier, table}};
      if (is_listed(own)) return own;
    }
    for (const Source& source : warehouse_.sources()) {
      if (path.size() < 2 || !equals_ignoring_case(source.name, path.front())) continue;
      if (auto place = search(source, {path.size() > 2 ? qualifier : "", table})) return place;
    }
    for (const Source& source : warehouse_.sources()) {
      if (path.size() > 2 || &source == &asked_) continue;
      if (auto place = search(source, {qualifier, table})) return place;
    }
    return std::nullopt;
  }

 private:
  // What `ask` gives, once for each key. A source that does not answer has no names.
  const std::vector<std::string>& names(
      const Source& source, const std::string& key,
      const std::function<std::vector<std::string>(const CallContext&)>& ask) {
    const auto [known, is_new] = names_.try_emplace({&source, key});
    try {
      const auto limit = limits_.try_emplace(&source, context_.with_timeout(kSearchSeconds)).first;
      if (is_new) known->second = ask(limit->second);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
    }
    return known->second;
  }

  bool is_listed(const Place& place) {
    const std::string& database = place.table.database;
    const auto list = [&](const CallContext& limited) {
      return place.source->engine->tables(place.source->database(database, limited), limited).names;
    };
    return contains(names(*place.source, "." + database, list), place.table.table);
  }

  // The default database comes first.
  const std::vector<std::string>& databases(const Source& source) {
    return names(source, "", [&](const CallContext& limited) {
      std::vector<std::string> all = {source.database({}, limited)};
      for (engine::DatabaseSummary& each : source.engine->databases(limited)) {
        if (all.size() < kMaxSearchedDatabases) all.push_back(std::move(each.name));
      }
      return all;
    });
  }

  std::optional<Place> search(const Source& source, const sql::TableName& wanted) {
    for (const std::string& database :
         wanted.database.empty() ? databases(source) : std::vector{wanted.database}) {
      if (Place place{&source, {database, wanted.table}}; is_listed(place)) return place;
    }
    return std::nullopt;
  }

  const Warehouse& warehouse_;
  const Source& asked_;
  std::string database_;
  const CallContext& context_;
  std::map<const Source*, CallContext> limits_;
  std::map<std::pair<const Source*, std::string>, std::vector<std::string>> names_;
};

struct PlacedUse {
  sql::TableUse use;
  Place place;
  bool has_three_parts = false;  // As in source.database.table, which the grammar may refuse.
};

std::vector<PlacedUse> place_tables(const Source& asked, const Warehouse& warehouse,
                                    const QueryRequest& request, const CallContext& context) {
  const sql::Dialect& dialect = asked.engine->dialect();
  const sql::SqlText text(request.sql, dialect);
  TableLocator locator(warehouse, asked, asked.database(request.database, warehouse.timed(context)),
                       context);
  std::vector<PlacedUse> placed;
  for (const sql::TableUse& use : text.table_uses()) {
    std::vector<std::string> path;
    for (sql::Token& token : dialect.tokenize(use.text)) {
      if (token.is_name()) path.push_back(std::move(token.name));
    }
    if (path.size() == 1 && (request.inputs.contains(path[0]) || text.defines(path[0]))) continue;
    if (const std::optional<Place> place = locator.locate(path))
      placed.push_back({use, *place, path.size() > 2});
  }
  return placed;
}

// A name in `using` for a table, which hides nothing else that the statement reads.
std::string input_name_for(const Place& place, std::span<const PlacedUse> all,
                           const json::Object& taken) {
  const bool is_shared = std::ranges::any_of(all, [&](const PlacedUse& other) {
    return other.place.table.table == place.table.table && other.place != place;
  });
  std::string name = is_shared ? place.source->name + "_" + place.table.table : place.table.table;
  if (!sql::is_plain_name(name)) name = "part";
  while (taken.contains(name)) name += '_';
  return name;
}

json::Object without_secrets(json::Object call) {
  for (auto& entry : call) {
    if (const json::Object* inner = entry.value().if_object()) {
      entry.value() = without_secrets(*inner);
    } else if (is_secret_name(entry.key())) {
      entry.value() = kRedacted;
    }
  }
  return call;
}

// The arguments with which kJoiningSource runs `request`, reading other sources' tables as inputs.
std::string joining_call(const Source& asked, const QueryRequest& request,
                         std::span<const PlacedUse> placed) {
  json::Object inputs = request.inputs;
  std::map<Place, std::string> names;
  sql::Edits edits(request.sql);
  for (const auto& [use, place, has_three_parts] : placed) {
    const std::string table = place.source->engine->dialect().quote_table(place.table);
    if (place.source->name == kJoiningSource) {
      if (place.source != &asked || use.name.database == kJoiningSource)
        edits.replace(use.text, table);
      continue;
    }
    std::string& name = names[place];
    if (name.empty()) name = input_name_for(place, placed, inputs);
    inputs[name] = {{"source", place.source->name}, {"sql", "SELECT * FROM " + table}};
    edits.replace(use.text, name);
  }
  json::Object call = {{"source", kJoiningSource}, {"sql", edits.apply()}};
  if (asked.name == kJoiningSource && !request.database.empty())
    call["database"] = request.database;
  if (!request.params.empty()) call["params"] = request.params;
  if (!inputs.empty()) call["using"] = std::move(inputs);
  std::string written = json::write(without_secrets(std::move(call)));
  return written.size() <= kMaxCallBytes
             ? written
             : R"({"source":"local","sql":"... FROM t","using":{"t":{"source":"...","sql":"SELECT ..."}}})";
}

std::string joining_advice(const Source& asked, const QueryRequest& request,
                           std::span<const PlacedUse> placed) {
  return fmt::format(
      "To join sources, run ClickHouse SQL on the source {}, with the others' rows in using. "
      "Select there only the columns and rows that you need: {}",
      kJoiningSource, joining_call(asked, request, placed));
}

}  // namespace

Error with_joining_hint(const Error& error, const Warehouse& warehouse, const QueryRequest& request,
                        const CallContext& context) {
  using enum ErrorCode;
  // A model's SQL is not the caller's to change.
  if (request.compiled || !error.topic().empty() ||
      std::ranges::count(warehouse.sources(), true, &Source::is_listed) < 2 ||
      !contains(std::array{kNotFound, kNotAllowed, kInvalidSql}, error.code()))
    return error;
  try {
    const Source& asked = warehouse.source(request.source);
    const std::vector<PlacedUse> placed = place_tables(asked, warehouse, request, context);
    const auto foreign = std::ranges::find_if(
        placed, [&](const PlacedUse& each) { return each.place.source != &asked; });
    // Any other fault of syntax would still be there in the joining call.
    if (foreign == placed.end() ||
        (error.code() == kInvalidSql && std::ranges::none_of(placed, &PlacedUse::has_three_parts)))
      return error;
    const Source& owner = *foreign->place.source;
    const bool is_alone =
        request.inputs.empty() && std::ranges::all_of(placed, [&](const PlacedUse& each) {
          return each.place.source == &owner;
        });
    return {
        error.code(), error.what(),
        fmt::format("The source {} has a table {}.{} {}", owner.name, foreign->place.table.text(),
                    is_alone ? " To read only that source, pass its name as source." : "",
                    joining_advice(asked, request, placed))};
  } catch (const Error&) {
    return error;
  }
}

Error cannot_join(const Source& source, const Warehouse& warehouse, const QueryRequest& request,
                  const CallContext& context) {
  return {ErrorCode::kInvalidArgument,
          fmt::format("The source {} is only read, so it cannot be given the rows of using.",
                      source.name),
          joining_advice(source, request, place_tables(source, warehouse, request, context))};
}

}  // namespace assay::warehouse
