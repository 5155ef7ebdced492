#pragma once

#include <functional>
#include <map>

#include "features/report_sharing/reruns/question.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/registry.h"

namespace assay::report_sharing {

// How one result is made again: by its question if it has one, and otherwise by its statement.
class Requery {
 public:
  // Throws INVALID_ARGUMENT for a result that no query made, and NOT_ALLOWED when the statement
  // would have to be sent for a viewer.
  Requery(const warehouse::Warehouse& warehouse, const warehouse::Receipt& receipt,
          const Caller& caller);

  // Gives `visit` each param, which it may change. A name comes once for each place that takes it.
  using Visit = std::function<void(std::string_view name, json::Value& value)>;
  void each_param(const Visit& visit);
  // Whether it may be of a period that the params start_time and end_time cannot change.
  bool has_fixed_period() const;

  // What the queries of one rerun share.
  struct Session {
    const warehouse::Warehouse& warehouse;
    const mcp::Registry& registry;
    mcp::Call& call;
    std::int64_t began_at = 0;
    std::map<std::string, json::Object> replies;  // By question, since one may make two results.
  };
  // Returns the new result's id.
  std::string run(Session& session) const;

 private:
  std::optional<Question> question_;
  warehouse::QueryRequest request_;
  std::map<std::string, Question> asked_parts_;  // The parts of `using` that are metrics' results.
  std::size_t max_rows_ = 0;
  bool was_whole_ = false;
};

}  // namespace assay::report_sharing
