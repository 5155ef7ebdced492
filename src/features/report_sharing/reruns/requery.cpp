#include "features/report_sharing/reruns/requery.h"

#include "base/finally.h"
#include "base/text.h"
#include "query/warehouse/computed.h"
#include "query/warehouse/inputs.h"
#include "toolkit/queries.h"

namespace assay::report_sharing {
namespace {

void visit_members(json::Value* params, const Requery::Visit& visit) {
  if (params == nullptr || !params->is_object()) return;
  for (auto& param : params->get_object()) visit(param.key(), param.value());
}

void visit_parts(json::Object& inputs, const Requery::Visit& visit) {
  for (auto& entry : inputs) {
    json::Object& part = entry.value().as_object();
    visit_members(part.if_contains("params"), visit);
    if (json::Value* inner = part.if_contains("using")) visit_parts(inner->as_object(), visit);
  }
}

// The dateRange of each time dimension of a Cube query.
template <class Arguments>
auto date_ranges(Arguments& arguments) {
  std::vector<decltype(arguments.if_contains(""))> ranges;
  auto* query = arguments.if_contains("query");
  auto* times = query == nullptr ? nullptr : query->as_object().if_contains("timeDimensions");
  if (times == nullptr || !times->is_array()) return ranges;
  for (auto& time : times->get_array()) {
    auto* range = time.is_object() ? time.get_object().if_contains("dateRange") : nullptr;
    if (range != nullptr && !range->is_null()) ranges.push_back(range);
  }
  return ranges;
}

bool is_pair(const json::Value* range) {
  return range->is_array() && range->get_array().size() == 2;
}

void visit_question(Question& question, const Requery::Visit& visit) {
  visit_members(question.arguments.if_contains("params"), visit);
  for (const char* name : {"start_time", "end_time", "as_of"}) {
    if (!json::text_of(json::member(question.arguments, name)).empty())
      visit(name, question.arguments.at(name));
  }
  for (json::Value* range : date_ranges(question.arguments)) {
    if (!is_pair(range)) continue;
    visit("start_time", range->at(0));
    visit("end_time", range->at(1));
  }
}

// A model names the columns of the SQL that it writes, and that SQL has its dates written in.
bool has_model_sql(const json::Object& inputs) {
  return std::ranges::any_of(inputs, [](const auto& part) {
    const json::Object* inner = json::member(part.value(), "using").if_object();
    return !json::member(part.value(), "columns").is_null() ||
           (inner != nullptr && has_model_sql(*inner));
  });
}

// Runs `work` as one of the statements in the call's audit line.
template <class Work>
auto audited(mcp::Call& whole, const Work& work) {
  mcp::Call own{.caller = whole.caller, .context = whole.context};
  json::Value& statements = whole.trail["statements"];
  if (!statements.is_array()) statements.emplace_array();
  const Finally note([&] { statements.get_array().push_back(std::move(own.trail)); });
  return work(own);
}

// A result that was whole must not be cut short because it has grown.
std::string ask(Question question, bool was_whole, Requery::Session& session) {
  if (was_whole)
    question.arguments[question.tool == "run_query" ? "max_rows" : "limit"] =
        session.warehouse.limits().max_rows;
  json::Object& reply = session.replies[question.tool + json::write(question.arguments)];
  if (reply.empty()) {
    reply = audited(session.call, [&](mcp::Call& own) {
      return session.registry.invoke(question.tool, question.arguments, own);
    });
  }
  return std::string(json::text_of(reply.at(question.field)));
}

}  // namespace

Requery::Requery(const warehouse::Warehouse& warehouse, const warehouse::Receipt& receipt,
                 const Caller& caller)
    : question_(question_of(warehouse.receipts().store(), receipt.id)),
      max_rows_(receipt.truncated ? receipt.row_count : warehouse.limits().max_rows),
      was_whole_(!receipt.truncated) {
  if (question_) return;
  const auto without_query = [&](const std::string& id) {
    return Error(ErrorCode::kInvalidArgument,
                 id + " was computed by a tool or read from a chain, so no query gives it again.",
                 "Call that tool again, and write the report anew from the Markdown that "
                 "open_report gives.");
  };
  if (receipt.sql.starts_with(warehouse::kChainMark) ||
      !warehouse::computation_of(receipt.sql).empty())
    throw without_query(receipt.id);
  if (caller.role < Role::kAnalyst)
    throw Error(ErrorCode::kNotAllowed,
                "To make " + receipt.id + " again takes SQL, which your role may not send.",
                "A viewer can rerun a report whose results come from query_metrics, run_query or "
                "metric.");
  request_ = {receipt.sql, receipt.source, receipt.database, receipt.params,
              warehouse::to_fetch_again(receipt.inputs)};
  for (const engine::Column& column : receipt.columns) {
    engine::Meaning& meaning = request_.meanings[column.name] = column.meaning;
    // A file's unit is read anew, and a currency may have been a file's.
    if (!receipt.has_model_names || !is_one_of(meaning.unit, {"%", "fraction"}))
      meaning.unit.clear();
  }
  if (receipt.has_model_names) {
    request_.compiled.emplace();
    for (const engine::Column& column : receipt.columns)
      request_.compiled->column_names.push_back(column.name);
  }
  for (const auto& [name, part] : receipt.inputs) {
    const std::string id(json::text_of(json::member(part, "result_id")));
    if (json::member(part, "sql").is_null()) throw without_query(id);
    if (auto question = question_of(warehouse.receipts().store(), id)) {
      asked_parts_.emplace(name, std::move(*question));
      request_.inputs.erase(name);
    }
  }
}

void Requery::each_param(const Visit& visit) {
  if (question_) visit_question(*question_, visit);
  for (auto& param : request_.params) visit(param.key(), param.value());
  visit_parts(request_.inputs, visit);
  for (auto& [name, question] : asked_parts_) visit_question(question, visit);
}

bool Requery::has_fixed_period() const {
  const auto is_fixed = [](const Question& question) {
    return !std::ranges::all_of(date_ranges(question.arguments), is_pair);
  };
  return (question_ && is_fixed(*question_)) || request_.compiled ||
         has_model_sql(request_.inputs) ||
         std::ranges::any_of(asked_parts_, [&](const auto& part) { return is_fixed(part.second); });
}

std::string Requery::run(Session& session) const {
  if (question_) return ask(*question_, was_whole_, session);
  warehouse::QueryRequest request = request_;
  request.cubes_at = session.began_at;
  for (const auto& [name, question] : asked_parts_)
    request.inputs[name] = json::Object{{"result_id", ask(question, /*was_whole=*/true, session)}};
  return audited(session.call, [&](mcp::Call& own) {
    const warehouse::Admitted query = toolkit::admit(session.warehouse, request, own);
    std::string id = session.warehouse.execute(query, max_rows_, own.caller).receipt.id;
    own.trail["result_id"] = id;
    return id;
  });
}

}  // namespace assay::report_sharing
