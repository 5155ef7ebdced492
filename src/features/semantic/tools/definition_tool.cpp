#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/tools/common.h"
#include "features/semantic/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::semantic {
namespace {

using mcp::Call;

struct Arguments {
  std::string kind;
  std::string name;
};

// Each thing of one kind in a model: its name, and what tells of it.
using Visit =
    std::function<void(const std::string& name, const std::function<json::Object()>& describe)>;

json::Object with_list(json::Object reply, const char* key, const std::vector<json::Value>& items,
                       std::size_t bytes) {
  reply[key] = json::Array();
  reply[std::string("total_") + key] = items.size();
  toolkit::ReplyBudget budget(bytes, reply);
  for (const json::Value& item : items) budget.add(reply[key], item);
  return reply;
}

std::string join_name(const Model& model, const Table& table, const Join& join) {
  return model.format == Model::Format::kCube ? table.name + "." + join.name : join.name;
}

json::Object describe_join(const Model& model, const Table& table, const Join& join) {
  json::Array keys;
  for (const auto& [left, right] : join.keys)
    keys.push_back(json::Object{{"left", left.text}, {"right", right.text}});
  return {{"name", join_name(model, table, join)},
          {"left_model", table.name},
          {"right_model", model.tables[join.target].name},
          {"cardinality", std::string(join.repeats_target_rows ? "many" : "one") +
                              (join.repeats_own_rows ? "_to_many" : "_to_one")},
          {"join_semantics", join.is_inner ? "inner" : "left"},
          {"condition", json::string_or_null(join.condition.text)},
          {"keys", std::move(keys)},
          {"restriction", json::string_or_null(join.unsupported)}};
}

json::Object describe_topic(const Model& model, const Topic& topic, std::size_t bytes) {
  std::vector<json::Value> members;
  for (const Member* member : public_members(topic))
    members.emplace_back(json::Object{{"name", member->name},
                                      {"kind", kind_of(model, *member)},
                                      {"type", name_of(member->type)}});
  json::Object reply = {{"name", topic.name},
                        {"kind", kind_of(model, topic)},
                        {"description", abbreviate(topic.description, bytes / 8)},
                        {"note", json::string_or_null(abbreviate(topic.note, bytes / 8))}};
  if (!topic.is_view) {
    const Table& table = model.tables[&topic - model.topics.data()];
    reply.insert({{"table", json::string_or_null(table.relation.text())},
                  {"module", json::string_or_null(table.module)},
                  {"semantic_status", table.is_approved ? "approved" : "candidate"}});
  }
  return with_list(std::move(reply), "members", members, bytes);
}

void visit_joins(const Model& model, const Visit& visit) {
  for (const Table& table : model.tables) {
    for (const Join& join : table.joins) {
      if (table.is_public && model.tables[join.target].is_public && !join.is_reversed)
        visit(join_name(model, table, join), [&] { return describe_join(model, table, join); });
    }
  }
}

void visit_modules(const Model& model, std::size_t bytes, const Visit& visit) {
  std::map<std::string, std::vector<json::Value>> modules;
  for (const Table& table : model.tables) {
    if (table.is_public && !table.module.empty()) modules[table.module].emplace_back(table.name);
  }
  for (const auto& module : modules)
    visit(module.first,
          [&] { return with_list({{"name", module.first}}, "models", module.second, bytes); });
}

void visit_all(const Model& model, std::string_view kind, std::size_t bytes, const Visit& visit) {
  if (kind == "relationship") return visit_joins(model, visit);
  if (kind == "module") return visit_modules(model, bytes, visit);
  for (const Topic& topic : model.topics) {
    if (kind == "model" && topic.is_public)
      visit(topic.name, [&] { return describe_topic(model, topic, bytes); });
    for (const Member* member :
         kind == "metric" ? public_members(topic) : std::vector<const Member*>()) {
      if (member->kind == Member::Kind::kMetric)
        visit(member->name, [&] { return metric_details(model, *member, bytes); });
    }
  }
}

std::vector<std::string> names_of(const Models& models, std::string_view kind) {
  std::vector<std::string> names;
  for (const auto& loaded : models.all)
    visit_all(loaded->model, kind, 0,
              [&](const std::string& name, const auto& /*describe*/) { names.push_back(name); });
  return names;
}

json::Object overview(const Models& models, std::size_t bytes) {
  std::vector<json::Value> joins;
  for (const auto& loaded : models.all) {
    visit_joins(loaded->model, [&](const std::string& /*name*/, const auto& describe) {
      json::Object join = describe();
      if (join["restriction"].is_null())
        joins.emplace_back(
            json::Array{join["left_model"], join["cardinality"], join["right_model"]});
    });
  }
  return with_list({{"model_count", names_of(models, "model").size()},
                    {"metric_count", names_of(models, "metric").size()},
                    {"modules", json::strings(names_of(models, "module"))}},
                   "relationships", joins, bytes);
}

json::Object definition(const Runner& runner, const Arguments& given, Call& call) {
  const std::string kind = to_lower(given.kind);
  if (!is_one_of(kind, {"model", "metric", "relationship", "module", "overview"}))
    throw Error(ErrorCode::kInvalidArgument, "There is no such kind.",
                "Choose from model, metric, relationship, module and overview.");
  const CallContext context = runner.warehouse().timed(call.context);
  const Models models = runner.layer().required(context);
  const std::size_t half = runner.warehouse().limits().reply_bytes / 2;
  std::optional<json::Object> reply;
  if (kind == "overview") reply = overview(models, half);
  for (const auto& loaded : models.all) {
    visit_all(loaded->model, kind, half, [&](const std::string& name, const auto& describe) {
      if (name == given.name) reply = describe();
    });
    if (!reply) continue;
    json::Value& page = (*reply)["docs"] =
        runner.layer().docs_page(loaded->model, kind, given.name, context);
    // Escaping can double it.
    if (json::member(page, "html").is_string())
      page.at("html") = abbreviate(json::text_of(page.at("html")), half / 3);
    return std::move(*reply);
  }
  throw Error(ErrorCode::kNotFound, "There is no " + kind + " " + abbreviate(given.name, 200) + ".",
              nearest_hint(abbreviate(given.name, 200), names_of(models, kind)));
}

}  // namespace

void add_definition_tool(mcp::Registry& registry, const Runner& runner) {
  using A = mcp::Argument<Arguments>;
  constexpr const char* kTool = "get_semantic_definition";
  registry.add(mcp::make_tool<Arguments>(
      {.name = kTool,
       .title = "Read a part of the semantic model",
       .toolset = "semantic",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Get the definition of a semantic model, metric, relationship or module, with its page "
           "from a registry's docs, or an overview of the join graph.",
       .example = R"({"kind": "model", "name": "flights"})"},
      {A("kind", &Arguments::kind, "model, metric, relationship, module or overview.").required(),
       A("name", &Arguments::name, "Its name. The overview has none.")},
      [&runner](const Arguments& given, Call& call) { return definition(runner, given, call); }));
  for (const std::string kind : {"model", "metric", "relationship", "module"}) {
    const auto choices = [&runner, kind](const mcp::Texts& /*filled*/, const Call& call) {
      return names_of(runner.layer().current(runner.warehouse().timed(call.context)), kind);
    };
    registry.add(mcp::ResourceTemplate{.prefix = "assay://semantic-" + kind + "/",
                                       .variables = {{.name = "name", .choices = choices}},
                                       .name = "semantic-" + kind,
                                       .description = "The definition of a semantic " + kind + ".",
                                       .tool = kTool,
                                       .fixed_arguments = {{"kind", kind}}});
  }
  registry.add(
      mcp::ResourceTemplate{.prefix = "assay://semantic-graph-overview",
                            .name = "semantic-graph-overview",
                            .description = "The semantic models' counts, modules and joins.",
                            .tool = kTool,
                            .fixed_arguments = {{"kind", "overview"}}});
}

}  // namespace assay::semantic
