#pragma once

#include "features/catalog/finder/finder.h"
#include "features/catalog/lineage.h"
#include "toolkit/queries.h"

namespace assay::catalog {

template <class Arguments>
mcp::Argument<Arguments> model_argument() {
  return mcp::Argument<Arguments>("model_name", &Arguments::model_name,
                                  "A model or table, as a search names it.")
      .required();
}

template <class Arguments>
mcp::Argument<Arguments> query_argument() {
  return {"query", &Arguments::query, "A question, or a few words."};
}

double rounded(float score);
std::string_view module_of(const Entry& entry);
// The fields that identify an entry in a reply: {name, kind, table, source}.
json::Object identify(const Entry& entry);
json::Object describe(const Column& column, std::size_t reply_bytes);
// The names of the few columns that the question is most about.
json::Array matched_columns(const Ranking& ranking, const Hit& hit);
// Up to `limit` of the `matched` columns, then the entry's keys and dates, which any query needs.
// With `fills_up`, other columns take the places that are left.
std::vector<const Column*> relevant_columns(
    const Entry& entry, std::span<const std::pair<const Column*, float>> matched, std::size_t limit,
    bool fills_up);

// The warnings of `found`, and one for any cycle that it or its relatives are in.
std::vector<std::string> warnings_of(const Found& found, std::span<const Relative> relatives);

}  // namespace assay::catalog
