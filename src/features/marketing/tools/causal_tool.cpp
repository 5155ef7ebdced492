#include "base/nearest.h"
#include "base/wording.h"
#include "features/marketing/causal_review.h"
#include "features/marketing/tools/tools.h"

namespace assay::marketing {
namespace {

using mcp::field;
using mcp::ValueType;

constexpr std::size_t kMaxNodes = 200;
constexpr std::size_t kMaxEdges = 2000;

struct CausalArguments {
  json::Array edges;
  json::Array nodes;
  std::string model_id;
  std::string outcome;
  std::vector<std::string> media;
  std::vector<std::string> controls;
};

std::size_t add_node(Dag& dag, const std::string& name) {
  const std::size_t node = dag.node(wording::filled("A node's name", name, 200));
  if (dag.size() > kMaxNodes)
    throw Error(ErrorCode::kTooLarge, fmt::format("A graph has at most {} nodes.", kMaxNodes));
  return node;
}

std::size_t required_node(const Dag& dag, const std::string& name) {
  if (const auto node = dag.find(name)) return *node;
  std::vector<std::string> names;
  names.reserve(dag.size());
  for (std::size_t node = 0; node < dag.size(); ++node) names.push_back(dag.name(node));
  throw Error(ErrorCode::kInvalidArgument, "No edge has " + abbreviate(name) + ".",
              "Draw what causes it and what it causes. " + nearest_hint(abbreviate(name), names));
}

void read_graph(const CausalArguments& given, CausalClaim& claim) {
  if (given.edges.size() > kMaxEdges)
    throw Error(ErrorCode::kTooLarge, fmt::format("A graph has at most {} edges.", kMaxEdges));
  for (const json::Value& each : given.edges) {
    const json::Record edge = mcp::read_item(
        "Each of edges", each,
        {field("from", ValueType::kString, true), field("to", ValueType::kString, true)});
    const std::size_t from = add_node(claim.dag, edge.text("from"));
    claim.dag.add_edge(from, add_node(claim.dag, edge.text("to")));
  }
  for (const json::Value& each : given.nodes) {
    const json::Record facts = mcp::read_item(
        "Each of nodes", each,
        {field("name", ValueType::kString, true), field("time", ValueType::kExactNumber),
         field("observed", ValueType::kBoolean), field("contains", ValueType::kStrings)});
    const std::size_t node = required_node(claim.dag, facts.text("name"));
    if (!facts["time"].is_null()) claim.times[node] = number_at(facts.value(), "time");
    if (facts["observed"] == false) claim.unobserved.insert(node);
    for (const std::string& part : facts.texts("contains"))
      claim.contains[node].insert(add_node(claim.dag, part));
  }
}

// The review is of what was fitted, whatever else the caller would like to have adjusted for.
CausalArguments as_fitted(CausalArguments given, const json::Record& model, const Dag& dag) {
  if (!given.outcome.empty() || !given.media.empty() || !given.controls.empty())
    throw Error(ErrorCode::kInvalidArgument,
                "With model_id, the outcome, media and controls are the model's.",
                "Leave them out, or fit again.");
  given.outcome = model.text("kpi");
  for (const json::Value& medium : model.list("media"))
    given.media.emplace_back(json::text_of(medium.at("name")));
  given.controls = model.texts("controls");
  for (const std::string_view name : {"trend", "season", "seasonality"}) {
    if (dag.find(name) && !contains(given.media, name) &&
        (name == "trend" || model.truth("has_season")))
      given.controls.emplace_back(name);
  }
  return given;
}

json::Object review_dag(ModelStore& models, CausalArguments given, mcp::Call& call) {
  CausalClaim claim;
  read_graph(given, claim);
  const std::string model_id = given.model_id;
  if (!model_id.empty())
    given = as_fitted(std::move(given), models.open(model_id, kModelPrefix, call), claim.dag);
  if (given.outcome.empty() || given.media.empty())
    throw Error(ErrorCode::kInvalidArgument, "Give model_id, or else outcome and media.");
  claim.outcome = required_node(claim.dag, given.outcome);
  for (const auto& [names, nodes] :
       {std::pair(&given.media, &claim.media), {&given.controls, &claim.controls}}) {
    for (const std::string& name : *names) {
      const std::size_t node = *nodes->insert(required_node(claim.dag, name)).first;
      if (claim.unobserved.contains(node) || node == claim.outcome ||
          (nodes == &claim.controls && claim.media.contains(node)))
        throw Error(
            ErrorCode::kInvalidArgument,
            name + " must be observed, and only one of the outcome, a medium and a control.");
    }
  }
  json::Object reply = verdict_of(review(claim));
  if (!model_id.empty())
    models.record_review(model_id, "", reply["verdict"] == "PASS", call.caller);
  reply["model_id"] = json::string_or_null(model_id);
  reply["note"] =
      "This judges the graph as it was drawn. A cause that is left out of it cannot be found.";
  return reply;
}

}  // namespace

void add_causal_tool(mcp::Registry& registry, ModelStore& models) {
  using CausalArgument = mcp::Argument<CausalArguments>;
  registry.add(mcp::make_tool<CausalArguments>(
      {.name = "review_causal_dag",
       .title = "Review a causal graph",
       .toolset = "measure",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Check a graph of causes for cycles, time order, nested regressors and "
                      "confounding by open back doors. Gives PASS, or BLOCK with the fix. A "
                      "marketing-mix model needs a PASS before a report may cite it.",
       .example = R"({"model_id": "mmm_82c2a2a96e0eef80", "edges": [{"from": "tv", "to": )"
                  R"("sales"}, {"from": "search", "to": "sales"}, {"from": "price", "to": )"
                  R"("sales"}]})"},
      {CausalArgument(
           "edges", &CausalArguments::edges,
           "Each {from, to}: a cause and its effect. Include causes that were not measured.")
           .required(),
       CausalArgument("model_id", &CausalArguments::model_id,
                      "From fit_mmm. Its columns are then the nodes, with trend and season."),
       CausalArgument("nodes", &CausalArguments::nodes,
                      "Each {name, observed, time, contains}: whether it is measured, a number "
                      "that orders it, "
                      "and its parts."),
       CausalArgument("outcome", &CausalArguments::outcome, "Without a model: the KPI."),
       CausalArgument("media", &CausalArguments::media, "Without a model: the causes in question."),
       CausalArgument("controls", &CausalArguments::controls,
                      "Without a model: what is adjusted for.")},
      std::bind_front(review_dag, std::ref(models))));
}

}  // namespace assay::marketing
