#include "query/warehouse/saved_queries.h"

#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "base/time.h"

namespace assay::warehouse {
namespace {

constexpr std::string_view kColumns = "name, description, request, created_at, updated_at";

SavedQuery read(const store::Record& record) {
  return {record.text(0), record.text(1), QueryRequest::decode(record.text(2)), record.integer(3),
          record.integer(4)};
}

}  // namespace

SavedQuery SavedQueries::save(const SavedQuery& query, bool overwrites, const Caller& owner) {
  const auto saved = store_.run_durably(
      fmt::format(
          "INSERT INTO saved_queries (owner, {0}) VALUES ($1, $2, $3, $4, $5, $5) ON CONFLICT "
          "(owner, name) DO {1} RETURNING {0}",
          kColumns,
          overwrites ? "UPDATE SET description = $3, request = $4, updated_at = $5" : "NOTHING"),
      {owner.id, query.name, query.description, query.request.encode(), unix_milliseconds()});
  if (saved.empty()) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("A saved query named {} exists already.", query.name),
                "Choose another name, or pass overwrite=true to replace it.");
  }
  return read(saved.front());
}

SavedQuery SavedQueries::find(const std::string& name, const Caller& caller) {
  const auto found = store_.run(
      fmt::format("SELECT {} FROM saved_queries WHERE owner = $1 AND name = $2", kColumns),
      {caller.id, name});
  if (found.empty()) throw missing(name, caller);
  return read(found.front());
}

void SavedQueries::remove(const std::string& name, const Caller& caller) {
  if (store_
          .run_durably("DELETE FROM saved_queries WHERE owner = $1 AND name = $2 RETURNING name",
                       {caller.id, name})
          .empty())
    throw missing(name, caller);
}

std::vector<SavedQuery> SavedQueries::list(const std::string& after, std::int64_t limit,
                                           const Caller& caller) {
  std::vector<SavedQuery> queries;
  for (const store::Record& record : store_.run(
           fmt::format(
               "SELECT {} FROM saved_queries WHERE owner = $1 AND name > $2 ORDER BY name LIMIT $3",
               kColumns),
           {caller.id, after, limit})) {
    queries.push_back(read(record));
  }
  return queries;
}

Error SavedQueries::missing(const std::string& name, const Caller& caller) {
  std::vector<std::string> names;
  for (const store::Record& record :
       store_.run("SELECT name FROM saved_queries WHERE owner = $1", {caller.id}))
    names.push_back(record.text(0));
  return {ErrorCode::kNotFound, fmt::format("There is no saved query {}.", abbreviate(name)),
          names.empty() ? "None is saved yet: save_query adds one." : nearest_hint(name, names)};
}

}  // namespace assay::warehouse
