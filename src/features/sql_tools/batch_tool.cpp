#include <cmath>
#include <future>

#include <map>
#include "base/text.h"
#include "base/time.h"
#include "base/worker_pool.h"
#include "features/sql_tools/tools.h"
#include "server/mcp/dispatcher.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_tools {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;

constexpr std::size_t kMaxQueries = 24;
constexpr std::size_t kMaxNameBytes = 128;
constexpr std::size_t kAtOnce = 4;

struct BatchArguments {
  json::Object queries;
  std::string source;
  std::string database;
  json::Object inputs;
  std::int64_t limit = 1000;
  std::string result_mode = "full";
  std::int64_t preview_rows = 3;
  std::string as_of;
};

double milliseconds_of(double seconds) {
  return std::round(seconds * 1e4) / 10;
}

// One query's part of the reply.
class Part {
 public:
  explicit Part(const Error& error) : frame_(json::parse(mcp::failure(error).write()).as_object()) {
    if (error.topic() == "as_of") refusal_ = error;
  }

  // Why as_of could not be answered, if that is why the query failed.
  const std::optional<Error>& refusal() const { return refusal_; }

  Part(const warehouse::Result& result, std::string_view engine, std::string_view as_of,
       std::optional<std::size_t> preview_rows)
      : rows_key_(preview_rows ? "preview" : "rows") {
    const warehouse::Receipt& receipt = result.receipt;
    const std::vector<std::string> names = engine::distinct_names(receipt.columns);
    json::Array columns;
    for (const std::string& name : names) {
      columns.push_back(
          preview_rows
              ? json::Value(name)
              : json::Object{{"name", name}, {"type", receipt.columns[columns.size()].type}});
    }
    frame_ = {{"columns", std::move(columns)},
              {rows_key_, json::Array()},
              {"row_count", receipt.row_count},
              {"truncated", receipt.truncated},
              {"engine", engine},
              {"elapsed_ms", milliseconds_of(receipt.elapsed_seconds)},
              {"as_of_applied", json::string_or_null(as_of)},
              {"result_id", receipt.id},
              {"warnings", json::strings(receipt.warnings)}};
    json::Value rows = json::parse(warehouse::rows_as_array(result.rows));
    for (json::Value& row : rows.as_array()) {
      if (rows_.size() == preview_rows) break;
      json::Object named;
      for (std::size_t index = 0; index < names.size(); ++index)
        named[names[index]] = std::move(row.at(index));
      rows_.push_back(std::move(named));
    }
  }

  std::size_t whole_bytes() const {
    return json::write(frame_).size() + json::write(rows_).size() + kNoteBytes;
  }

  // The part, with as many rows as fit `bytes`.
  json::Object within(std::size_t bytes) && {
    if (rows_key_.empty()) return std::move(frame_);
    if (json::write(frame_).size() + kNoteBytes > bytes) {
      frame_["columns"] = json::Array();
      frame_["warnings"] =
          json::Array(1, "Its columns and any warnings did not fit this reply either.");
    }
    toolkit::ReplyBudget budget(bytes, frame_);
    std::size_t shown = 0;
    while (shown < rows_.size() && budget.add(frame_[rows_key_], std::move(rows_[shown]))) ++shown;
    if (shown == rows_.size()) return std::move(frame_);
    frame_["warnings"].as_array().emplace_back(fmt::format(
        "Only {} of {} rows fit this reply. get_result has them all.", shown, rows_.size()));
    frame_["truncated"] = true;
    if (rows_key_ == "rows") frame_["row_count"] = shown;
    return std::move(frame_);
  }

 private:
  static constexpr std::size_t kNoteBytes = 160;

  std::string rows_key_;
  json::Object frame_;
  json::Array rows_;
  std::optional<Error> refusal_;
};

void check(const BatchArguments& arguments) {
  const auto refuse = [](const std::string& message, const char* hint,
                         const char* topic = "queries") {
    throw Error(ErrorCode::kInvalidArgument, message, hint).about(topic);
  };
  if (arguments.queries.empty() || arguments.queries.size() > kMaxQueries)
    refuse(fmt::format("queries must hold 1 to {} statements.", kMaxQueries),
           "Give an object like {\"name\": \"SELECT ...\"}.",
           arguments.queries.empty() ? "queries" : "batch");
  for (const auto& entry : arguments.queries) {
    if (entry.key().size() > kMaxNameBytes)
      refuse(fmt::format("A query's name is longer than {} bytes.", kMaxNameBytes), "Shorten it.");
  }
  if (!is_one_of(to_lower(arguments.result_mode), {"full", "summary"}))
    refuse("result_mode must be full or summary.", "Leave it out for full.", "result_mode");
}

std::vector<Part> run_all(const warehouse::Warehouse& warehouse, const BatchArguments& arguments,
                          Call& call) {
  // An unknown source fails the whole call.
  warehouse.source(arguments.source, call.context);
  // A refresh in between must not set the queries at odds.
  const std::int64_t now = unix_milliseconds();
  const auto preview_rows = to_lower(arguments.result_mode) == "summary"
                                ? std::optional<std::size_t>(arguments.preview_rows)
                                : std::nullopt;
  std::vector<Call> calls(arguments.queries.size(),
                          Call{.caller = call.caller, .context = call.context.without_heartbeat()});
  const auto run_one = [&](const json::Value& sql, Call& own) {
    try {
      if (!sql.is_string())
        throw Error(ErrorCode::kInvalidArgument, "This query is not a string.", "Give its SQL.");
      const warehouse::QueryRequest request{.sql = std::string(json::text_of(sql)),
                                            .source = arguments.source,
                                            .database = arguments.database,
                                            .inputs = arguments.inputs,
                                            .as_of = arguments.as_of,
                                            .cubes_at = now};
      const warehouse::Result result =
          warehouse.execute(toolkit::admit(warehouse, request, own), arguments.limit, own.caller);
      own.trail["result_id"] = result.receipt.id;
      return Part(result, warehouse.source(result.receipt.source).engine->name(), arguments.as_of,
                  preview_rows);
    } catch (const std::exception& exception) {
      const Error error = as_error(exception);
      own.trail["error"] = code_name(error.code());
      return Part(error);
    }
  };

  WorkerPool workers(kAtOnce);
  std::vector<std::future<Part>> running;
  for (const auto& entry : arguments.queries) {
    auto task = std::make_shared<std::packaged_task<Part()>>(
        std::bind_front(run_one, std::cref(entry.value()), std::ref(calls[running.size()])));
    running.push_back(task->get_future());
    workers.submit([task] { (*task)(); });
  }
  json::Array& statements = call.trail["statements"].emplace_array();
  std::vector<Part> parts;
  for (std::future<Part>& future : running) {
    while (future.wait_for(CallContext::kPollInterval) != std::future_status::ready)
      call.context.check();
    statements.push_back(calls[parts.size()].trail);
    parts.push_back(future.get());
  }
  return parts;
}

json::Object run_batch(const warehouse::Warehouse& warehouse, const BatchArguments& arguments,
                       Call& call) {
  check(arguments);
  const Stopwatch stopwatch;
  std::vector<Part> parts = run_all(warehouse, arguments, call);
  const auto is_refused = [](const Part& part) { return part.refusal().has_value(); };
  if (const auto& first = parts.front().refusal(); first && std::ranges::all_of(parts, is_refused))
    throw Error(*first);
  json::Object reply = {{"results", json::Object()},
                        {"result_mode", to_lower(arguments.result_mode)},
                        {"elapsed_ms", milliseconds_of(stopwatch.seconds())}};
  for (const auto& entry : arguments.queries) reply["results"].as_object()[entry.key()] = nullptr;

  // The smaller parts go in whole, and the larger ones share what is left.
  std::multimap<std::size_t, std::size_t> by_size;
  for (const Part& part : parts) by_size.emplace(part.whole_bytes(), by_size.size());
  std::size_t budget = warehouse.limits().reply_bytes -
                       std::min(warehouse.limits().reply_bytes, json::write(reply).size());
  std::size_t left = parts.size();
  for (const auto& [size, index] : by_size) {
    json::Value& slot = (reply["results"].as_object().begin() + index)->value();
    slot = std::move(parts[index]).within(budget / left--);
    budget -= std::min(budget, json::write(slot).size());
  }
  return reply;
}

}  // namespace

void add_batch_tool(mcp::Registry& registry, const warehouse::Warehouse& warehouse) {
  using A = Argument<BatchArguments>;
  registry.add(mcp::make_tool<BatchArguments>(
      {.name = "run_sql_multi",
       .title = "Run several queries at once",
       .toolset = "query",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = fmt::format("Run up to {} named read-only queries in one call. Each has its "
                                  "own result_id, or its own error, which leaves the others alone.",
                                  kMaxQueries),
       .example = R"({"queries": {"flights": "SELECT count() FROM flights", "airports": )"
                  R"("SELECT count() FROM airports"}})"},
      {A("queries", &BatchArguments::queries, "Each query's SQL, by a name of your choice.")
           .required(),
       toolkit::source_argument<BatchArguments>(), toolkit::database_argument<BatchArguments>(),
       A("limit", &BatchArguments::limit, "Most rows for each.").between(1, std::nullopt),
       A("result_mode", &BatchArguments::result_mode,
         "full, or summary for counts and a preview in place of the rows."),
       A("preview_rows", &BatchArguments::preview_rows, "Rows in a summary's preview.")
           .between(0, 25),
       toolkit::using_argument<BatchArguments>(), toolkit::as_of_argument<BatchArguments>()},
      std::bind_front(run_batch, std::cref(warehouse))));
}

}  // namespace assay::sql_tools
