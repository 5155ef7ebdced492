#pragma once

#include <optional>

#include "platform/store/store.h"
#include "server/mcp/tool.h"

namespace assay::report_sharing {

// The call of a metric's tool that made a result. The result's SQL has the period and the metric's
// definition written into it, so a rerun makes the call again instead.
struct Question {
  std::string tool;
  json::Object arguments;
  std::string field;  // Of the reply, which has the result's id.
};

// If `tool` computes metrics, makes it store its question with each result.
void keep_questions(mcp::Tool& tool, store::Store& store);
// Nothing for a result that is gone, or that no such tool made.
std::optional<Question> question_of(store::Store& store, const std::string& result_id);

}  // namespace assay::report_sharing
