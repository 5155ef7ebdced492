#include <algorithm>
#include <cmath>
#include "base/text.h"
#include "base/time.h"
#include "features/evm/tools/scanning.h"
#include "query/warehouse/copies/unfinished_scan.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::evm {

namespace {

using mcp::Call;

constexpr std::size_t kShownSkips = 20;

// Summarises a scan's table, through the warehouse like any other query.
class Summary {
 public:
  Summary(const ChainContext& feature, const Scan& scan, Call& call)
      : feature_(feature),
        scan_(scan),
        call_(call),
        dialect_(feature.scratch.reader().engine->dialect()),
        table_(feature.scratch.name_of(scan.spec.text("table")).text()),
        key_(join(scan.spec.texts("key"), ", ")) {}

  void add_to(json::Object& reply) {
    const std::string flaw = scan_.spec.text("flaw");
    // One pass over the table gives them all.
    json::Array top = rows(
        fmt::format(
            "SELECT top_value, n AS row_count, sum(n) OVER () AS all_rows, sum(d) OVER () AS "
            "distinct_rows, sum(e) OVER () AS rows_with_errors FROM "
            "(SELECT {} AS top_value, count(*) AS n, count(DISTINCT ({})) AS d, count(CASE WHEN {} "
            "THEN 1 END) AS e FROM {} GROUP BY 1) AS tallies ORDER BY 2 DESC, 1 LIMIT 10",
            dialect_.quote_name(scan_.spec.text("tally")), key_, flaw.empty() ? "1 = 0" : flaw,
            table_),
        10);
    const auto total = [&](const char* name) {
      // PostgreSQL's sums are decimals, and so text.
      const json::Value sum = top.empty() ? json::Value(0) : top.front().at(name);
      return (sum.is_string() ? json::parse(json::text_of(sum)) : sum).to_number<std::int64_t>();
    };
    const json::Record counted(json::Object{{"row_count", total("all_rows")},
                                            {"distinct_rows", total("distinct_rows")},
                                            {"rows_with_errors", total("rows_with_errors")}});
    for (json::Value& each : top)
      each = json::Object{{"top_value", each.at("top_value")}, {"row_count", each.at("row_count")}};
    json::Array& warnings = reply["warnings"].as_array();
    if (scan_.status == "completed" && (counted.integer("row_count") != scan_.progress.rows ||
                                        counted.integer("distinct_rows") != scan_.progress.rows))
      warnings.emplace_back(fmt::format(
          "The scan wrote {} rows, and the table has {}, of which {} are distinct. Scan again.",
          scan_.progress.rows, counted.integer("row_count"), counted.integer("distinct_rows")));
    if (counted.integer("rows_with_errors") > 0)
      warnings.emplace_back(fmt::format("{} rows lack their values. They are those where {}.",
                                        counted.integer("rows_with_errors"), flaw));
    if (scan_.status == "completed" && scan_.progress.rows == 0)
      warnings.emplace_back(
          "Nothing matched. Check the blocks, the addresses and the event's types.");
    json::Object summary = counted.value().as_object();
    summary.insert({{"result_id", result_id_}, {"top_column", scan_.spec["tally"]}});
    summary["top_values"] = std::move(top);
    summary["samples"] = rows(fmt::format("SELECT * FROM {} LIMIT 5", table_), 5);
    reply["summary"] = std::move(summary);
  }

  std::string top_sql() const {
    return fmt::format(
        "SELECT {0} AS top_value, count(*) AS row_count FROM {1} GROUP BY {0} ORDER BY 2 DESC, 1 "
        "LIMIT 10",
        dialect_.quote_name(scan_.spec.text("tally")), table_);
  }

 private:
  // As objects, with long texts shortened.
  json::Array rows(const std::string& sql, std::size_t most) {
    constexpr std::size_t kCellBytes = 200;
    const std::string marked =
        scan_.status == "completed" ? sql : fmt::format("{} {}", warehouse::kPartialScanMark, sql);
    const warehouse::Admitted query =
        feature_.warehouse.admit({marked, feature_.scratch.reader().name}, call_.context);
    const warehouse::Result result = feature_.warehouse.execute(query, most, call_.caller);
    result_id_ = result.receipt.id;
    const json::Value all = json::parse(warehouse::rows_as_array(result.rows));
    json::Array shown;
    for (const json::Value& row : all.as_array()) {
      json::Object named;
      for (const json::Value& cell : row.as_array()) {
        const std::string text =
            cell.is_string() ? std::string(json::text_of(cell)) : json::write(cell);
        const std::string& name = result.receipt.columns.at(named.size()).name;
        named[name] = text.size() > kCellBytes ? json::Value(abbreviate(text, kCellBytes)) : cell;
      }
      if (json::write(shown).size() + json::write(named).size() >
              feature_.warehouse.limits().reply_bytes / 4 &&
          !shown.empty())
        break;
      shown.push_back(std::move(named));
    }
    return shown;
  }

  const ChainContext& feature_;
  const Scan& scan_;
  Call& call_;
  const engine::Dialect& dialect_;
  std::string table_;
  std::string key_;
  std::string result_id_;
};

void add_details(ChainContext& feature, const Scan& scan, Call& call, json::Object& reply) {
  json::Array skipped;
  for (const Progress::Skip& skip :
       std::span(scan.progress.skipped).first(std::min(kShownSkips, scan.progress.skipped.size())))
    skipped.push_back(skip.what);
  reply.insert({{"skipped", std::move(skipped)},
                {"summary", nullptr},
                {"follow_up_sql", nullptr},
                {"warnings", json::strings(scan.warnings(scan.progress))}});
  if (scan.spec.truth("has_columns")) reply["events"] = scan.spec["events"];
  if (scan.status == "expired") return;
  Summary summary(feature, scan, call);
  reply["follow_up_sql"] = summary.top_sql();
  if (!scan.has_ended()) {
    reply["warnings"].as_array().emplace_back(
        "It is still running. Follow it with rpc_scan_status, and query its table once it has "
        "completed.");
    return;
  }
  if (is_one_of(scan.status, {"partial", "cancelled"}))
    reply["warnings"].as_array().emplace_back(
        "Its table is not complete. rpc_scan_resume goes on, and retries what was skipped.");
  try {
    summary.add_to(reply);
  } catch (const Error& error) {
    call.context.check();
    reply["warnings"].as_array().emplace_back("Its table could not be summarised. " +
                                              error.with_hint());
  }
}

template <int Seconds>
struct JobArguments {
  std::string job_id;
  double sync_wait_seconds = Seconds;
};

// `act` takes the scan's id and its caller.
template <int Seconds>
mcp::Tool job_tool(ChainContext& feature, mcp::ToolInfo info,
                   std::function<void(const std::string&, const Caller&)> act) {
  using Arguments = JobArguments<Seconds>;
  using A = mcp::Argument<Arguments>;
  return mcp::make_tool<Arguments>(
      std::move(info),
      {A("job_id", &Arguments::job_id, "From the scan's reply.").required(),
       A("sync_wait_seconds", &Arguments::sync_wait_seconds, "How long to wait for its end.")},
      [&feature, act = std::move(act)](const Arguments& given, Call& call) {
        const std::string id = to_lower(trim(given.job_id));
        feature.scans.expire(feature.warehouse.timed(call.context));
        act(id, call.caller);
        return describe_scan(feature,
                             feature.scans.await(id, call.caller,
                                                 std::min(given.sync_wait_seconds,
                                                          feature.options.scans.max_wait_seconds),
                                                 call.context),
                             &call);
      });
}

struct ListArguments {
  std::int64_t limit = 20;
};

json::Object list_scans(ChainContext& feature, const ListArguments& given, Call& call) {
  feature.scans.expire(feature.warehouse.timed(call.context));
  json::Object reply = {{"scans", json::Array()}, {"truncated", false}};
  toolkit::ReplyBudget reply_budget(feature.warehouse.limits().reply_bytes, reply);
  for (const Scan& scan : feature.scans.recent(call.caller, given.limit)) {
    if (reply_budget.add(reply["scans"], describe_scan(feature, scan, nullptr))) continue;
    reply["truncated"] = true;
    break;
  }
  return reply;
}

}  // namespace

json::Object describe_scan(ChainContext& feature, const Scan& scan, Call* call) {
  const Progress& progress = scan.progress;
  const double percent = std::floor(1000.0 * static_cast<double>(progress.read()) /
                                    static_cast<double>(progress.size)) /
                         10;
  json::Object reply = {{"job_id", scan.id},
                        {"kind", scan.spec["kind"]},
                        {"label", scan.spec["label"]},
                        {"status", scan.status},
                        {"note", scan.note},
                        {"chain", scan.spec["chain"]},
                        {"table", feature.scratch.name_of(scan.spec.text("table")).text()},
                        {"source", feature.scratch.reader().name}};
  for (const char* key : {"block", "from_block", "to_block"}) {
    if (!scan.spec[key].is_null()) reply[key] = scan.spec[key];
  }
  reply.insert(
      {{"progress",
        json::Object{{"done", progress.read()}, {"total", progress.size}, {"percent", percent}}},
       {"rows_written", progress.rows},
       {"skipped_count", progress.skipped.size()},
       {"eta_seconds", scan.has_ended() || progress.seconds_left < 0
                           ? json::Value()
                           : json::Value(progress.seconds_left)},
       {"created_at", format_instant(scan.created_at)},
       {"updated_at", format_instant(scan.updated_at)},
       {"expires_at", format_instant(scan.updated_at + feature.scans.kept_milliseconds())}});
  if (call != nullptr) add_details(feature, scan, *call, reply);
  return reply;
}

void add_scan_job_tools(mcp::Registry& registry, ChainContext& feature) {
  registry.add(job_tool<0>(
      feature,
      {.name = "rpc_scan_status",
       .title = "Follow a scan",
       .toolset = "scans",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "Give a chain scan's progress, and a summary of its table once it has ended.",
       .example = R"({"job_id": "9b2e41d7"})"},
      [](const std::string& /*id*/, const Caller& /*caller*/) {}));
  registry.add(
      job_tool<10>(feature,
                   {.name = "rpc_scan_cancel",
                    .title = "Cancel a scan",
                    .toolset = "scans",
                    .role = Role::kAnalyst,
                    .risk = mcp::Risk::kServerStateWrite,
                    .description = "Stop a chain scan. Its rows stay, and it can be resumed.",
                    .example = R"({"job_id": "9b2e41d7"})"},
                   std::bind_front(&Scans::cancel, &feature.scans)));
  registry.add(job_tool<10>(feature,
                            {.name = "rpc_scan_resume",
                             .title = "Resume a scan",
                             .toolset = "scans",
                             .role = Role::kAnalyst,
                             .risk = mcp::Risk::kServerStateWrite,
                             .description = "Go on with a partial or cancelled chain scan, into "
                                            "the same table. What was skipped is tried again.",
                             .example = R"({"job_id": "9b2e41d7"})"},
                            std::bind_front(&Scans::resume, &feature.scans)));
  registry.add(mcp::make_tool<ListArguments>(
      {.name = "rpc_list_scans",
       .title = "List scans",
       .toolset = "scans",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "List your chain scans, newest first.",
       .example = R"({})"},
      {mcp::Argument<ListArguments>("limit", &ListArguments::limit, "Most scans.")
           .between(1, 1000)},
      std::bind_front(list_scans, std::ref(feature))));
}

}  // namespace assay::evm
