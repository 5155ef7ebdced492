#include "base/text.h"
#include "base/time.h"
#include "features/sql_tools/tools.h"
#include "query/warehouse/copies/exports.h"
#include "query/warehouse/jobs.h"
#include "query/warehouse/kept_policy.h"
#include "query/warehouse/outage.h"
#include "query/warehouse/page.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_tools {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;
using mcp::Tool;

// The bytes of a reply kept for the job's own fields and a second copy of the page's token.
constexpr std::size_t kJobBytes = 230;

class JobTasks final : public mcp::Tasks {
 public:
  explicit JobTasks(warehouse::Jobs& jobs) : jobs_(jobs) {}

  mcp::Task find(const std::string& id, const Caller& caller, double seconds,
                 const CallContext& context) override {
    return task_of(jobs_.await(id, caller, seconds, context));
  }
  std::vector<mcp::Task> recent(const Caller& caller) override {
    constexpr std::int64_t kListed = 1000;
    std::vector<mcp::Task> tasks;
    for (const warehouse::Job& job : jobs_.recent(caller, kListed)) tasks.push_back(task_of(job));
    return tasks;
  }
  mcp::Task add_failed(const Caller& owner, const Error& error) override {
    return task_of(jobs_.add_failed(owner, error));
  }
  Call::Forward call_for_result(const std::string& id) const override {
    return {"get_query_results", {{"query_id", id}}};
  }
  Call::Forward call_to_cancel(const std::string& id) const override {
    return {"cancel_query", {{"query_id", id}}};
  }

 private:
  mcp::Task task_of(const warehouse::Job& job) const {
    return {job.id,         job.has_ended(), job.error,
            job.created_at, job.updated_at,  jobs_.kept_milliseconds()};
  }

  warehouse::Jobs& jobs_;
};

struct StartArguments {
  std::string sql;
  std::string source;
  std::string database;
  json::Object params;
  json::Object inputs;
  std::int64_t max_rows = 100;
  std::string as_of;
  bool final = true;
};

Tool start_query(const warehouse::Warehouse& warehouse, warehouse::Jobs& jobs) {
  return mcp::make_tool<StartArguments>(
      {.name = "start_query",
       .title = "Start a long query in the background",
       .toolset = "background",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description =
           fmt::format("Start a slow read-only query in the background, with a time limit of {} s, "
                       "and get its query_id at once. "
                       "Read its rows with get_query_results, or stop it with cancel_query.",
                       warehouse.limits().background_seconds),
       .example = R"({"sql": "SELECT origin, avg(delay) FROM flights GROUP BY origin"})",
       .may_be_task = true},
      toolkit::statement_arguments<StartArguments>(
          {toolkit::max_rows_argument<StartArguments>(warehouse)}),
      [&warehouse, &jobs](const StartArguments& arguments, Call& call) {
        warehouse::QueryRequest request = toolkit::request_of(arguments);
        request.defers_receipt = true;
        return toolkit::start_job(
            jobs, call,
            [&warehouse, query = toolkit::admit(warehouse, std::move(request), call).under({}),
             max_rows = arguments.max_rows, caller = call.caller](const CallContext& context) {
              const warehouse::Result result =
                  warehouse.execute(query.under(warehouse.timed_for_background(context)), max_rows,
                                    caller, kJobBytes);
              warehouse::Receipts& receipts = warehouse.receipts();
              warehouse::outlast_outage(receipts.store(), context,
                                        [&] { receipts.save(result, caller); });
              return json::Object{{"result_id", result.receipt.id}};
            });
      });
}

struct ResultsArguments {
  std::string query_id;
  std::string page_token;
  std::int64_t wait_seconds = 0;
};

json::Fields results(const warehouse::Warehouse& warehouse, warehouse::Exports& exports,
                     warehouse::Jobs& jobs, const ResultsArguments& arguments, Call& call) {
  const warehouse::Job job = jobs.await(arguments.query_id, call.caller,
                                        static_cast<double>(arguments.wait_seconds), call.context);
  call.trail["query_id"] = job.id;
  const std::int64_t milliseconds =
      (job.has_ended() ? job.updated_at : unix_milliseconds()) - job.created_at;
  json::Fields reply =
      json::Object{{"query_id", job.id},
                   {"status", job.status_name()},
                   {"elapsed_seconds", static_cast<double>(milliseconds) / 1000},
                   {"error", json::string_or_null(job.error ? job.error->what() : "")},
                   {"warnings", json::Array()}};
  if (job.error)
    reply.append(
        json::Object{{"error_code", code_name(job.error->code())}, {"hint", job.error->hint()}});
  const json::Value* result_id = job.product.if_contains("result_id");
  if (result_id == nullptr) {
    const json::Value* made = job.product.if_contains("export");
    // The policy may have changed while it ran.
    if (made != nullptr && !warehouse::view_key(warehouse, call.context).empty()) {
      exports.check_still_readable(fs::path(json::text_of(made->at("path"))).filename().string(),
                                   warehouse, warehouse.timed(call.context));
    }
    return reply.add("next_page_token", nullptr)
        .add("result", made == nullptr ? json::Value() : *made);
  }

  const warehouse::Result result =
      warehouse.recall(std::string(json::text_of(*result_id)), call.caller, call.context);
  toolkit::note_receipt(result.receipt, call);
  const json::Fields page = warehouse::receipt_page(result, arguments.page_token,
                                                    warehouse.limits().reply_bytes - kJobBytes);
  const auto token =
      std::ranges::find(page.fields(), "next_page_token", &json::Fields::Field::name);
  return reply.add("next_page_token", std::get<json::Value>(token->content))
      .add_text("result", page.write());
}

template <class Arguments>
Argument<Arguments> query_id_argument() {
  return Argument<Arguments>("query_id", &Arguments::query_id, "From start_query or export_query.")
      .required();
}

Tool get_query_results(const warehouse::Warehouse& warehouse, warehouse::Exports& exports,
                       warehouse::Jobs& jobs) {
  return mcp::make_tool<ResultsArguments>(
      {.name = "get_query_results",
       .title = "Read a background query",
       .toolset = "background",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "Get a background query's status (pending, running, completed, failed or "
                      "cancelled) and, once it has completed, its result, page by page.",
       .example = R"({"query_id": "q_71c4e0a95d2b8f36", "wait_seconds": 30})"},
      {query_id_argument<ResultsArguments>(), toolkit::page_token_argument<ResultsArguments>(),
       Argument<ResultsArguments>("wait_seconds", &ResultsArguments::wait_seconds,
                                  "Wait up to this long for its end.")
           .between(0, 50)},
      std::bind_front(results, std::cref(warehouse), std::ref(exports), std::ref(jobs)));
}

struct CancelArguments {
  std::string query_id;
};

Tool cancel_query(warehouse::Jobs& jobs) {
  return mcp::make_tool<CancelArguments>(
      {.name = "cancel_query",
       .title = "Cancel a background query",
       .toolset = "background",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description =
           "Stop a background query, in the database too. One that has ended stays as it is.",
       .example = R"({"query_id": "q_71c4e0a95d2b8f36"})"},
      {query_id_argument<CancelArguments>()},
      [&jobs](const CancelArguments& arguments, Call& call) {
        const warehouse::Job job = jobs.cancel(arguments.query_id, call.caller);
        call.trail["query_id"] = job.id;
        return json::Object{{"query_id", job.id}, {"status", job.status_name()}};
      });
}

}  // namespace

void add_job_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                   warehouse::Exports& exports, warehouse::Jobs& jobs) {
  registry.add(start_query(warehouse, jobs));
  registry.add(get_query_results(warehouse, exports, jobs));
  registry.add(cancel_query(jobs));
  registry.offer_tasks(std::make_unique<JobTasks>(jobs));
}

}  // namespace assay::sql_tools
