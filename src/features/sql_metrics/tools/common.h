#pragma once

#include "base/calendar/instant.h"
#include "features/catalog/tools/replies.h"
#include "features/sql_metrics/tools/tools.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_metrics {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;

inline mcp::ToolInfo info(const char* toolset, const char* name, const char* title, Role role,
                          Risk risk, std::string description) {
  return {.name = name,
          .title = title,
          .toolset = toolset,
          .role = role,
          .risk = risk,
          .description = std::move(description)};
}

struct NameArguments {
  std::string name;
};

template <class Arguments>
Argument<Arguments> name_argument(const char* description) {
  return Argument<Arguments>("name", &Arguments::name, description).required();
}

template <class Arguments>
Argument<Arguments> params_argument() {
  return {"params", &Arguments::params, "Values for its parameters, in place of their defaults."};
}

// For a struct that derives from Question.
template <class Arguments>
std::vector<Argument<Arguments>> question_arguments() {
  using A = Argument<Arguments>;
  return {
      A("name", static_cast<std::string Arguments::*>(&Arguments::name), "The metric.").required(),
      A("params", static_cast<json::Object Arguments::*>(&Arguments::params),
        "Values for its parameters, in place of their defaults."),
      A("as_of", static_cast<std::string Arguments::*>(&Arguments::as_of),
        "Use the data as it stood at this ISO 8601 instant. Only cubes keep their past."),
      A("def_as_of", static_cast<std::string Arguments::*>(&Arguments::def_as_of),
        "Use the definition in force at this ISO 8601 instant.")};
}

// `reply` with as many of `items` as fit, as toolkit::with_page() gives them.
json::Object with_list(json::Object reply, std::string_view name, const json::Array& items,
                       const warehouse::Warehouse& warehouse,
                       std::span<const std::string> warnings = {},
                       const std::string* page_token = nullptr);

template <class Number>
json::Value or_null(const std::optional<Number>& number) {
  return number ? json::Value(*number) : json::Value();
}

// Adds category and subcategory.
void add_category(json::Object& entry, const snapshots::Category& category);
bool is_in(const snapshots::Category& category, std::string_view wanted);
// Whether each word of `search` is in `text`, in any letter case.
bool has_words(std::string_view text, std::string_view search);

// Adds status, verdict and check_result_id, which are null without a check.
void add_verdict(json::Object& reply, const std::optional<Verdict>& verdict);
json::Object observation_entry(const Observation& observation);
// The newest few.
json::Array version_entries(std::span<const snapshots::Version> history);
json::Array named_rows(const warehouse::ResultTable& rows);
// Without the tables of snapshots, which their cubes stand for.
json::Array logical_tables(std::span<const std::string> tables);
// `reply` without the names of private tables.
json::Object redact_private_names(json::Object reply, const catalog::Finder& finder,
                                  const Call& call);

// Alerts read with the server's own account, so they are closed to a caller who has a narrower one.
void check_may_see_alerts(const Call& call);

}  // namespace assay::sql_metrics
