#include "compat/rvbbit/tools.h"

#include "base/json_record.h"
#include "base/text.h"
#include "server/mcp/tool_tools.h"

namespace assay::compat::rvbbit {
namespace {

using mcp::Call;
using mcp::Registry;
using mcp::Tool;

// `tool` with only the named `arguments`, and another handler.
Tool reshaped(Tool tool, std::initializer_list<std::string_view> arguments,
              decltype(Tool::handler) handler) {
  std::erase_if(tool.parameters,
                [&](const mcp::Parameter& each) { return !is_one_of(each.name, arguments); });
  tool.handler = std::move(handler);
  return tool;
}

// RVBBIT's describe_table also shows rows.
json::Object describe_table(const Registry& own, const json::Object& arguments, Call& call) {
  json::Object reply = own.invoke("describe_table", arguments, call);
  const json::Record described(reply);
  reply["table"] = described.text("database") + "." + described.text("table");
  reply["freshness"].as_object()["drift_rows"] = nullptr;
  if (json::member(arguments, "lean") == true ||
      call.caller.role < own.declaration_of("get_sample_data").info.role) {
    reply.erase("column_stats");
    return reply;
  }
  const json::Record rows(own.invoke("get_sample_data",
                                     json::Object{{"table", described["table"]},
                                                  {"database", described["database"]},
                                                  {"source", json::member(arguments, "source")}},
                                     call));
  const std::vector<std::string> names = rows.texts("columns");
  json::Array& samples = reply["samples"].emplace_array();
  for (const json::Value& row : rows.list("rows")) {
    json::Object& named = samples.emplace_back(json::Object()).as_object();
    for (std::size_t at = 0; at < names.size(); ++at) named[names[at]] = row.at(at);
  }
  return reply;
}

json::Object search_data(const Registry& own, const json::Object& arguments, Call& call) {
  // Describing a table costs two queries.
  constexpr std::size_t kDescribed = 3;
  json::Object reply = own.invoke("search_data", arguments, call);
  std::size_t described = 0;
  for (json::Value& each : reply["matches"].as_array()) {
    json::Object& match = each.as_object();
    if (match["kind"] == "metric") continue;
    if (match["kind"] != "cube") match["kind"] = "db_table";
    if (++described > kDescribed) continue;
    try {
      const json::Record table(
          describe_table(own, {{"table", match["object"]}, {"source", match["source"]}}, call));
      for (const char* key : {"samples", "column_stats", "freshness"}) match[key] = table[key];
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      reply["warnings"].as_array().emplace_back(error.what());
    }
  }
  return reply;
}

json::Object validate_sql(const Registry& own, const json::Object& arguments, Call& call) {
  json::Object reply = own.invoke("validate_sql", arguments, call);
  json::Array cubes;
  for (const json::Value& table : reply["tables"].as_array()) {
    if (json::text_of(table).starts_with("cubes.")) cubes.push_back(table);
  }
  const json::Value engine = reply["engine"];
  const json::Value reason = reply["reason"];
  reply.insert({{"rvbbit_tables", std::move(cubes)}, {"candidates", json::Array(1, engine)}});
  // To RVBBIT, a write is valid SQL that is no safe select.
  if (json::member(reply, "code") == "NOT_READ_ONLY") {
    reply["valid"] = true;
  } else if (reply["valid"] == false) {
    reply["safe_select"] = false;
    reply["error"] = reason;
  }
  reply.erase("code");
  return reply;
}

std::optional<Error> error_in(const json::Value& part) {
  const json::Record error(json::member(part, "error"));
  if (error.value().is_null()) return std::nullopt;
  return Error(code_named(error.text("code")), error.text("message"), error.text("hint"));
}

json::Object run_sql_multi(const Registry& own, const json::Object& arguments, Call& call) {
  json::Object reply = own.invoke("run_sql_multi", arguments, call);
  for (auto& part : reply["results"].as_object()) {
    if (const std::optional<Error> error = error_in(part.value()))
      part.value().at("error").at("code") = code_for("run_sql", *error);
  }
  return reply;
}

struct SqlArguments {
  std::string sql;
  std::string as_of;
  std::optional<std::int64_t> limit;
};

json::Object run_sql(const Registry& own, const SqlArguments& given, Call& call) {
  call.trail["sql"] = given.sql;
  json::Object reply = own.invoke("run_sql_multi",
                                  json::Object{{"queries", json::Object{{"sql", given.sql}}},
                                               {"as_of", given.as_of},
                                               {"limit", given.limit.value_or(INT32_MAX)}},
                                  call);
  call.trail = json::Object(call.trail["statements"].at(0).as_object());
  json::Value& part = reply["results"].at("sql");
  if (const std::optional<Error> error = error_in(part)) throw Error(*error);
  return std::move(part.as_object());
}

Tool run_sql_tool(const Registry& own) {
  using A = mcp::Argument<SqlArguments>;
  return mcp::make_tool<SqlArguments>(
      {.name = "run_sql",
       .title = "Run a SQL query",
       .toolset = "query",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "Run one read-only SELECT, and get its rows as objects. When truncated is "
                      "true, they are not "
                      "the whole answer.",
       .example = R"({"sql": "SELECT origin, count() AS flights FROM flights GROUP BY origin )"
                  R"(ORDER BY flights DESC LIMIT 5"})"},
      {A("sql", &SqlArguments::sql, "One read-only statement.").required(),
       A("as_of", &SqlArguments::as_of, "Read cubes as they stood at this ISO 8601 instant."),
       A("limit", &SqlArguments::limit, "Most rows. By default the server's cap.")
           .between(1, std::nullopt)},
      std::bind_front(run_sql, std::cref(own)));
}

// RVBBIT lists its engine's operators as capabilities. assay has none, so it lists its tools.
Tool capability_search(const Registry& registry) {
  Tool tool = reshaped(registry.declaration_of("search_tools"), {"query", "limit"},
                       [&registry](json::Object arguments, Call& call) {
                         const json::Value kinds = json::member(arguments, "kinds");
                         arguments.erase("kinds");
                         json::Object reply = registry.invoke("search_tools", arguments, call);
                         json::Array& matches = reply["matches"].as_array();
                         if (kinds.is_array() && !kinds.get_array().empty() &&
                             !contains(kinds.get_array(), "cap_mcp_tool"))
                           matches.clear();
                         for (json::Value& match : matches) {
                           const json::Value doc = match.at("description");
                           match.as_object().insert({{"kind", "cap_mcp_tool"}, {"doc", doc}});
                         }
                         reply["query"] = arguments.at("query");
                         return reply;
                       });
  tool.info.name = "capability_search";
  tool.info.title = "Find a capability";
  tool.info.description =
      "Find what this server can do. Its capabilities are its tools, of the kind cap_mcp_tool.";
  tool.info.example = R"({"query": "publish a dashboard"})";
  tool.parameters.push_back({"kinds", mcp::ValueType::kStrings, "Only these kinds."});
  return tool;
}

}  // namespace

void add_tools(mcp::Registry& registry, const mcp::Registry& own) {
  const auto adapt = [&](std::string_view name, std::initializer_list<std::string_view> arguments,
                         auto adapter) {
    return reshaped(own.declaration_of(name), arguments, std::bind_front(adapter, std::cref(own)));
  };
  registry.add(adapt("search_data", {"query", "limit", "schema"}, search_data));
  registry.add(adapt("describe_table", {"table", "lean", "page_token"}, describe_table));
  registry.add(own.declaration_of("profile_schema"));
  registry.add(adapt("validate_sql", {"sql", "as_of"}, validate_sql));
  registry.add(run_sql_tool(own));
  registry.add(adapt("run_sql_multi", {"queries", "as_of", "limit", "result_mode", "preview_rows"},
                     run_sql_multi));
  registry.add(own.declaration_of("get_result"));
  mcp::add_tool_tools(registry);
  registry.add(capability_search(registry));
}

}  // namespace assay::compat::rvbbit
