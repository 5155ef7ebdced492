#pragma once

#include "features/semantic/layer/runner.h"
#include "server/mcp/tool.h"

namespace assay::semantic {

template <class Arguments>
mcp::Argument<Arguments> agent_role_argument() {
  return {"agent_role", &Arguments::agent_role, "A label for the audit log."};
}

// Runs a query, and leaves its SQL, its tables and its result's id in the call's audit line.
Answered answer(const Runner& runner, const Query& query, Faults faults, Runner::Caps caps,
                mcp::Call& call);

// All that get_metric_details tells.
json::Object metric_details(const Model& model, const Member& member, std::size_t reply_bytes);

// "cube", "view" or "semantic_model".
std::string_view kind_of(const Model& model, const Topic& topic);
// "measure" in Cube and "metric" elsewhere, "dimension" or "segment".
std::string_view kind_of(const Model& model, const Member& member);
std::vector<std::string> operators_of(const Model& model, const Member& member);

// The topics that are worth listing, in their order.
std::vector<std::pair<const Model*, const Topic*>> list_topics(const Models& models);

// A topic that fits a question, with its members: those that fit it first.
struct TopicMatch {
  const Model* model = nullptr;
  const Topic* topic = nullptr;
  std::vector<const Member*> members;
};
// The topics that fit a question, best first. With `prefers_views`, a cube is given only when no
// view fits.
std::vector<TopicMatch> search_topics(const Models& models, const std::string& question,
                                      std::size_t limit, bool prefers_views);

}  // namespace assay::semantic
