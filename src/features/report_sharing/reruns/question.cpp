#include "features/report_sharing/reruns/question.h"

#include "base/json_record.h"
#include "base/text.h"

namespace assay::report_sharing {

void keep_questions(mcp::Tool& tool, store::Store& store) {
  if (!is_one_of(tool.info.name, {"query_metrics", "run_query", "metric"})) return;
  tool.handler = [&store, name = tool.info.name, run = std::move(tool.handler)](
                     const json::Object& checked, mcp::Call& call) {
    json::Fields result = run(checked, call);
    const auto reply = json::Record::parse(result.write());
    json::Object arguments = checked;
    // With the defaults, so that a rerun can tell which params the metric takes.
    if (name == "metric") arguments["params"] = reply.object("params");
    for (const char* field : {"result_id", "total_result_id"}) {
      if (reply.text(field).empty()) continue;
      // Users' stores hold this shape: add to it, and never rename.
      const json::Object question = {{"tool", name}, {"arguments", arguments}, {"field", field}};
      store.run("UPDATE results SET question = $2 WHERE id = $1",
                {reply.text(field), json::write(question)});
    }
    return result;
  };
}

std::optional<Question> question_of(store::Store& store, const std::string& result_id) {
  const auto found =
      store.run("SELECT question FROM results WHERE id = $1 AND question <> ''", {result_id});
  if (found.empty()) return std::nullopt;
  const auto stored = json::Record::parse(found.front().text(0));
  return Question{stored.text("tool"), stored.object("arguments"), stored.text("field")};
}

}  // namespace assay::report_sharing
