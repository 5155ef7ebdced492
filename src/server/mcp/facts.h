#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

// What a tool tells the trace, from which the report gates learn how far an analysis has come.
namespace assay::mcp {

// What every call of a tool means for an analysis, whether or not it succeeds.
enum class Activity : std::uint8_t {
  kOther,        // The queries in its audit line, if any, count as exploring the data.
  kInspection,   // It shows a plan or a stored result, so its SQL does not count as a query.
  kMetricQuery,  // It tries the governed metrics.
  kPreflight,    // It starts a new question, if it sets Facts::routing.
};

// What one call found out. A handler sets the members that apply. Only a success is counted.
struct Facts {
  struct Routing {
    std::string route;  // How the question can be answered, such as "semantic_ready".
    std::string mode;   // What the caller wants: "auto", "answer", "chart" or "report".
  };
  struct Model {
    std::string name;
    std::string module;
  };

  std::optional<Routing> routing;
  // Set by any search for data. A report is expected to examine or exclude each model listed here.
  std::optional<std::vector<Model>> discovered;
  // The models whose details the reply gives.
  std::optional<std::vector<std::string>> detailed;
  // Whether the reply lists tables. Without a dbt project, that counts as a search.
  bool lists_tables = false;
  // The table whose columns the reply gives. Without a dbt project, it also counts as detailed.
  std::string described_table;
  // The checked claims that held, which a report may then state.
  std::optional<json::Array> passed_claims;
  // Whether the call's arguments are a note for the trace to keep.
  bool is_note = false;
};

}  // namespace assay::mcp
