#include "compat/praxis/tools.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/tools/common.h"
#include "toolkit/paging.h"

namespace assay::compat::praxis {
namespace {

using mcp::Call;
using semantic::Member;
using semantic::Runner;
using semantic::Topic;

constexpr std::size_t kShownRows = 30;
constexpr std::size_t kShownTopics = 3;

struct SearchArguments {
  std::string question;
};

struct QueryArguments {
  json::Object query;
};

std::string bullets(std::string_view heading, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("{}\n- {}", heading, join(items, "\n- "));
}

json::Object text_result(std::string text, const std::vector<std::string>& warnings) {
  if (!warnings.empty()) text += "\n\n" + bullets("Warnings:", warnings);
  return {{"result", text}};
}

std::string cell(std::string_view prose) {
  return replace_all(brief(prose, 400), "|", "\\|");
}

std::string describe(const semantic::TopicMatch& match, std::size_t bytes) {
  const Topic& topic = *match.topic;
  std::string text = fmt::format("## {} ({})\n", topic.name, kind_of(*match.model, topic));
  if (!topic.description.empty()) text += "\n" + brief(topic.description, 1000) + "\n";
  if (!topic.note.empty()) text += "\nAgent note: " + brief(topic.note, 1000) + "\n";
  if (!topic.unsupported.empty())
    text += "\nIt cannot be queried: it uses " + topic.unsupported + ".\n";
  text += "\n| Member | Kind | Type | Notes | Operators |\n|---|---|---|---|---|\n";
  for (std::size_t at = 0; at < match.members.size(); ++at) {
    const Member& member = *match.members[at];
    if (text.size() > bytes)
      return text + fmt::format("\n{} more members did not fit.\n", match.members.size() - at);
    text += fmt::format("| {} | {} | {} | {} | {} |\n", member.name, kind_of(*match.model, member),
                        name_of(member.type), cell(member.description + " " + member.note),
                        join(operators_of(*match.model, member), ", "));
  }
  return text;
}

json::Object search_model(const Runner& runner, const std::string& question, const Call& call) {
  const semantic::Models models = runner.layer().required(runner.warehouse().timed(call.context));
  std::vector<std::string> parts;
  for (const semantic::TopicMatch& match :
       search_topics(models, question, kShownTopics, /*prefers_views=*/true))
    parts.push_back(describe(match, runner.warehouse().limits().reply_bytes / (kShownTopics + 1)));
  return text_result(
      parts.empty() ? "Nothing matches. describe_model lists all there is." : join(parts, "\n"),
      models.problems);
}

json::Object describe_model(const Runner& runner, const Call& call) {
  semantic::Models models = runner.layer().required(runner.warehouse().timed(call.context));
  std::vector<std::string> lines;
  std::size_t bytes = 0;
  for (const auto& [model, topic] : list_topics(models)) {
    if (bytes > runner.warehouse().limits().reply_bytes * 9 / 10) {
      models.problems.emplace_back("The rest did not fit. search_model finds them.");
      break;
    }
    bytes += lines
                 .emplace_back(fmt::format("- {} ({}, {} members){}{}", topic->name,
                                           kind_of(*model, *topic), public_members(*topic).size(),
                                           topic->description.empty() ? "" : " — ",
                                           brief(topic->description, 300)))
                 .size();
  }
  return text_result(join(lines, "\n"), models.problems);
}

// What Praxis remarks on in a query that it lets through.
void add_advice(const semantic::Query& query, const semantic::Compilation& compilation,
                std::vector<std::string>& warnings) {
  const semantic::Model& model = *compilation.model;
  std::vector<const Member*> used;
  for (const semantic::Plan::Column& column : compilation.plan.columns) {
    const Member* member = model.member(column.name);
    if (member == nullptr) member = model.member(column.name.substr(0, column.name.rfind('.')));
    if (member != nullptr) used.push_back(member);
  }
  const auto covers = [&](const Topic& view) {
    return view.is_view && std::ranges::all_of(used, [&](const Member* member) {
             return std::ranges::any_of(view.members, [&](const Member& own) {
               return own.kind == member->kind && own.table == member->table &&
                      own.index == member->index;
             });
           });
  };
  if (std::ranges::any_of(model.topics, &Topic::is_view) &&
      std::ranges::none_of(model.topics, covers))
    warnings.emplace_back(
        "No view covers all of these members, so the joins were chosen from the cubes.");
  for (const semantic::Filter& filter : query.filters) {
    for (const semantic::Filter* test : filter.tests()) {
      if (test->op >= semantic::Filter::Operator::kInDateRange &&
          test->op <= semantic::Filter::Operator::kAfterOrOnDate)
        warnings.push_back(
            fmt::format("{} is filtered with {}. A dateRange in timeDimensions is the usual way.",
                        test->member, test->spelling));
    }
  }
  if (query.limit && (!query.order || query.order->empty()))
    warnings.emplace_back(
        "The query has a limit and no order, so it does not say which rows it wants.");
}

json::Object rows_text(const Runner& runner, const semantic::Query& query,
                       const semantic::Answered& answered) {
  const warehouse::Receipt& receipt = answered.result.receipt;
  const std::vector<semantic::Plan::Column>& columns = answered.compilation.plan.columns;
  json::Object reply = {{"columns", json::Array()},
                        {"rows", json::Array()},
                        {"rows_returned", 0},
                        {"rows_total", receipt.row_count},
                        {"sql", receipt.sql}};
  for (const semantic::Plan::Column& column : columns)
    reply["columns"].as_array().push_back(
        json::Object{{"id", column.name},
                     {"label", column.label},
                     {"kind", column.is_metric ? "measure" : "dimension"}});
  if (answered.total) reply["total"] = json::parse(answered.total->rows).at(0);
  toolkit::ReplyBudget budget(runner.warehouse().limits().reply_bytes, reply);
  std::string_view lines = answered.result.rows;
  std::size_t shown = 0;
  for (; shown < kShownRows && !lines.empty(); ++shown) {
    const json::Value cells = json::parse(lines.substr(0, lines.find('\n')));
    lines.remove_prefix(lines.find('\n') + 1);
    json::Object row;
    for (std::size_t at = 0; at < columns.size(); ++at) row[columns[at].name] = cells.at(at);
    if (!budget.add(reply["rows"], std::move(row))) break;
  }
  reply["rows_returned"] = shown;
  std::vector<std::string> warnings = receipt.warnings;
  add_advice(query, answered.compilation, warnings);
  return text_result(json::write_indented(reply), warnings);
}

json::Object run_query(const Runner& runner, const json::Object& given, Call& call) {
  const auto refusal = [&](const std::vector<std::string>& faults) {
    call.trail["rejected"] = true;
    return text_result(bullets("QUERY REJECTED:", faults), {});
  };
  try {
    semantic::Faults faults;
    const semantic::Query query = read_cube_query(given, faults, /*clamps_limit=*/true);
    return rows_text(
        runner, query,
        answer(runner, query, std::move(faults), {runner.warehouse().limits().max_rows}, call));
  } catch (const semantic::Rejection& rejection) {
    return refusal(rejection.faults());
  } catch (const Error& error) {
    const std::array failures = {ErrorCode::kCancelled, ErrorCode::kTimeout,
                                 ErrorCode::kUnavailable, ErrorCode::kInternal};
    if (contains(failures, error.code())) throw;
    return refusal({error.what()});
  }
}

}  // namespace

void add_tools(mcp::Registry& registry, const Runner& runner) {
  registry.add(mcp::make_tool<SearchArguments>(
      {.name = "search_model",
       .title = "Search the semantic model",
       .toolset = "praxis",
       .listing = mcp::Listing::kAlways,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Call this first. Get the members that a question can use, with their ids, types, notes "
           "and filter operators.",
       .example = R"({"question": "mean delay by state"})",
       .answers_in_text = true},
      {mcp::Argument<SearchArguments>("question", &SearchArguments::question,
                                      "A question, or a few words.")
           .required()},
      [&runner](const SearchArguments& given, Call& call) {
        return search_model(runner, given.question, call);
      }));
  registry.add(mcp::make_tool<mcp::NoArguments>(
      {.name = "describe_model",
       .title = "List the semantic model",
       .toolset = "praxis",
       .listing = mcp::Listing::kAlways,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List every cube and view, one to a line.",
       .example = R"({})",
       .answers_in_text = true},
      {}, [&runner](const mcp::NoArguments& /*given*/, Call& call) {
        return describe_model(runner, call);
      }));
  registry.add(mcp::make_tool<QueryArguments>(
      {.name = "run_query",
       .title = "Run a Cube query",
       .toolset = "praxis",
       .listing = mcp::Listing::kAlways,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Check and run a Cube JSON query. Gives its first 30 rows, how many there are, and "
           "their SQL; or what to fix.",
       .example = R"({"query": {"measures": ["flights.departures"], "dimensions": )"
                  R"(["flights.haul"]}})",
       .answers_in_text = true},
      {mcp::Argument<QueryArguments>(
           "query", &QueryArguments::query,
           "Keys: measures, dimensions, timeDimensions, filters, segments, order, limit, offset.")
           .required()},
      [&runner](const QueryArguments& given, Call& call) {
        return run_query(runner, given.query, call);
      }));
}

}  // namespace assay::compat::praxis
