#include "base/wording.h"
#include "features/research/tools/tools.h"

namespace assay::research {
namespace {

// The stored result may have more rows than the reply is to show.
void show_first(json::Object& reply, std::size_t rows, std::size_t reply_bytes) {
  constexpr std::size_t kNoteBytes = 120;
  json::Array& shown = reply["rows"].as_array();
  const std::size_t before = shown.size();
  shown.resize(std::min(before, rows));
  for (std::size_t size = json::write(reply).size();
       size + kNoteBytes > reply_bytes && !shown.empty(); shown.pop_back())
    size -= json::write(shown.back()).size();
  if (shown.size() == before) return;
  const std::size_t count = shown.size();
  reply["row_count"] = count;
  reply["truncated"] = true;
  reply["next_page_token"] = nullptr;
  reply["warnings"].as_array().emplace_back(fmt::format(
      "Only the first {} rows are shown here. get_result has all that were kept.", count));
}

}  // namespace

mcp::Tool with_persistence(mcp::Tool tool, ResearchProjects& projects) {
  const bool is_sql = tool.info.name == "execute_query";
  const char* limit = is_sql ? "max_rows" : "limit";
  const std::int64_t usual_rows =
      std::ranges::find(tool.parameters, limit, &mcp::Parameter::name)->fallback.as_int64();
  tool.parameters.push_back(
      {"research_project_id", mcp::ValueType::kString, "Keep the result as its evidence."});
  tool.parameters.push_back({"persist_result", mcp::ValueType::kBoolean, "Goes with that."});
  tool.parameters.push_back({"evidence_title", mcp::ValueType::kString, "Its title there."});
  if (is_sql)
    tool.parameters.push_back(
        {"persist_max_rows", mcp::ValueType::kInteger, "Most rows to keep.", false, nullptr, 1});

  tool.handler = [&projects, run = std::move(tool.handler), is_sql, limit, usual_rows](
                     const json::Object& checked, mcp::Call& call) -> json::Fields {
    const json::Value* persists = checked.if_contains("persist_result");
    if (persists == nullptr ? !checked.contains("research_project_id") : *persists == false)
      return run(checked, call);
    const json::Record given(checked);
    const std::string id = given.text("research_project_id");
    if (id.empty() && persists == nullptr) return run(checked, call);
    if (id.empty())
      throw Error(ErrorCode::kInvalidArgument, "persist_result needs research_project_id.",
                  "start_research_project makes one.");
    projects.open(id, call.caller).check_open();
    Evidence evidence{.kind = is_sql ? "query_result" : "semantic_query_result",
                      .title = wording::prose("evidence_title", given.text("evidence_title"), 300)};

    const std::int64_t shown = given[limit].is_null() ? usual_rows : given.integer(limit);
    json::Object arguments = checked;
    if (is_sql)
      arguments[limit] =
          std::max(shown, given["persist_max_rows"].is_null() ? INT32_MAX
                                                              : given.integer("persist_max_rows"));
    json::Object reply = json::parse(run(arguments, call).write()).as_object();
    evidence.ref_id = json::text_of(reply.at("result_id"));
    projects.change(id, call.caller, [&](Project& project) {
      evidence.phase = phase_in_hand(project);
      projects.resolve(evidence, project, call);
      project.attach(evidence);
    });
    reply["result_ref_id"] = evidence.ref_id;
    show_first(reply, shown, projects.reply_bytes());
    return reply;
  };
  return tool;
}

}  // namespace assay::research
