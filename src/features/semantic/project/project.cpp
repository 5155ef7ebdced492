#include "features/semantic/project/project.h"

#include "base/text.h"
#include "base/time.h"
#include "features/semantic/cube/scan.h"
#include "features/semantic/project/access.h"
#include "features/semantic/project/own_limits.h"
#include "features/semantic/project/query_json.h"

namespace assay::semantic::project {
namespace {

bool has_policies(const Model& model) {
  return model.caller_view && !model.caller_view->policies.empty();
}

// With those that the query only passes through.
Names joined_cubes(const cube::Context& context, cube::Binding binding) {
  std::ranges::copy(binding.compared, std::back_inserter(binding.periods));
  cube::Hints hints(context.model);
  for (const cube::Hint& path : binding.join_paths) hints.add(path);
  for (const Member* member : binding.metrics) hints.add(*member);
  cube::Hints all = cube::Scan(context, binding, std::move(hints)).hints();
  for (const Metric& metric : context.model.metrics) {
    if (all.has_met(metric)) all.add(metric.stage.add_group_by);
  }
  return cube::names_of(
      context.model,
      cube::JoinTree::choose(context.model, all, context.planner, context.faults).tables());
}

// The members that a policy withholds are as if they were not there, so this may say why.
cube::Binding bind_own(const Model& model, const Query& query, Planner& planner, Faults& faults) {
  try {
    return cube::Binding::of(model, query, planner, faults);
  } catch (const Rejection& rejection) {
    if (!model.caller_view || rejection.code() != ErrorCode::kNotFound) throw;
    std::vector<std::string> all = rejection.faults();
    std::ranges::copy(model.caller_view->lacks, std::back_inserter(all));
    throw Rejection(rejection.code(), std::move(all), rejection.reason());
  }
}

// Whether a rolling window or a time_shift may read rows that the caller's own filters leave out.
bool reads_past_filters(const Model& model, const cube::Binding& binding) {
  cube::Hints used(model);
  for (const Member* member : binding.metrics) used.add(*member);
  for (const auto& [test, member] : binding.tested) used.add(*member);
  return std::ranges::any_of(model.metrics, [&](const Metric& metric) {
    return (metric.window || !metric.shifts.empty()) && used.has_met(metric);
  });
}

}  // namespace

Project::Project(Settings settings, double refresh_seconds)
    : settings_(std::move(settings)),
      configuration_(
          [this](watched_files::LoadPass& pass) { return Configuration::load(pass, settings_); },
          refresh_seconds) {}

json::Record Project::ask(const Configuration& configuration, std::string_view task,
                          const json::Object& request, std::int64_t now,
                          const CallContext& context) {
  const std::string key = sha256(configuration.id + std::string(task) + json::write(request));
  const std::string timed_key = key + std::to_string(now);
  for (const std::string& each : {key, timed_key}) {
    if (auto known = answers_.find(each)) return std::move(*known);
  }
  json::Object timed = request;
  timed["now"] = now;
  json::Record answer = configuration.ask(task, std::move(timed), context);
  answers_.keep(answer.truth("readsClock") ? timed_key : key, answer);
  return answer;
}

bool Project::knows_caller(const CallContext& context) const {
  return settings_.security_context(context, "").has_value();
}

Identity Project::identify(const CallContext& context) {
  const auto configuration = configuration_.current(context);
  const bool is_outline = context.caller() == nullptr;
  auto known =
      settings_.security_context(is_outline ? context.on_behalf_of(Caller::local()) : context,
                                 configuration->claims_namespace);
  if (!known) {
    throw Error(ErrorCode::kNotAllowed,
                "The Cube project depends on the caller's token, and this work is done without it.",
                "Run it in a call of your own.");
  }
  Identity identity{std::move(known->values), known->names, known->names};
  identity.is_outline = is_outline;
  if (is_outline || !configuration->admits) return identity;
  const json::Record given = ask(*configuration, "admit", {{"securityContext", identity.context}},
                                 unix_milliseconds(), context);
  const auto take = [&](const char* key, std::set<std::string>& names) {
    if (given[key].is_null()) return false;
    const std::vector<std::string> own = given.texts(key);
    names = {own.begin(), own.end()};
    return true;
  };
  identity.has_own_groups = take("groups", identity.groups);
  identity.has_own_roles = take("roles", identity.roles);
  return identity;
}

std::vector<Error> Project::obstacles(const Model* model, const CallContext& context) {
  const auto configuration = configuration_.current(context);
  std::vector<Error> all = configuration->obstacles;
  if ((model != nullptr && model->caller_view) || configuration->rewrite_reads_caller ||
      configuration->admits)
    std::ranges::copy(configuration->context_obstacles, std::back_inserter(all));
  return all;
}

bool Project::has_rules(const Model& model, const CallContext& context) {
  const auto configuration = configuration_.current(context);
  return model.caller_view || configuration->rewrites || configuration->admits ||
         !configuration->obstacles.empty();
}

Project::Ruling Project::rule(const Model& model, const json::Record& view,
                              const CallContext& context) {
  if (const std::vector<Error> all = obstacles(&model, context); !all.empty())
    throw Error(all.front());
  const auto configuration = configuration_.current(context);
  const bool reads_caller = configuration->admits || configuration->rewrite_reads_caller;
  if ((reads_caller || model.caller_view) && context.caller() == nullptr)
    throw Error(ErrorCode::kNotAllowed, "The Cube project answers only for a known caller.");
  const json::Object values = reads_caller ? identify(context).context : json::Object();

  const json::Object asked = view.object("query");
  Ruling ruling{.rewritten = asked};
  std::vector<std::string> members = members_of(asked);
  if (configuration->rewrites) {
    const auto rewrite = [&](const json::Object& query) {
      const json::Record answer =
          ask(*configuration, "rewrite", {{"query", query}, {"securityContext", values}},
              view["now"].is_null() ? unix_milliseconds() : view.integer("now"), context);
      ruling.reads_clock |= answer.truth("readsClock");
      return answer.object("query");
    };
    ruling.rewritten = rewrite(asked);
    if (view.truth("reads_past_filters")) mark_own_limits(asked, rewrite, ruling.rewritten);
    std::ranges::move(members_of(ruling.rewritten, /*only_outputs=*/true),
                      std::back_inserter(members));
  }
  ruling.filters = row_filters(model, members, view.texts("cubes"));

  const bool is_rewritten = ruling.rewritten != asked;
  const std::string definitions = model.caller_view ? model.caller_view->digest : "";
  if (is_rewritten) ruling.rules.emplace_back("queryRewrite");
  if (!ruling.filters.empty()) ruling.rules.emplace_back("access_policy");
  if (!definitions.empty()) ruling.rules.emplace_back("securityContext");
  if (!ruling.rules.empty())
    ruling.digest = sha256(json::write(json::Array{ruling.rewritten, ruling.filters, definitions}));
  return ruling;
}

// Users' stores hold the shape of the view: add to it, and never rename.
Project::Governed Project::govern(const Model& model, const Query& query, Faults& faults,
                                  const CallContext& context) {
  Planner planner;
  cube::Binding binding = bind_own(model, query, planner, faults);
  // A total is held to the rules of its breakdown.
  if (!query.joined.empty()) binding.groups = binding.joined;
  const json::Object asked = cube_query_of(query, binding);
  Governed governed{query, {{"query", asked}}};
  if (!has_rules(model, context)) return governed;

  json::Object& view = governed.view;
  if (has_policies(model))
    view["cubes"] = json::strings(joined_cubes({model, query.clock, planner, faults}, binding));
  if (reads_past_filters(model, binding)) view["reads_past_filters"] = true;
  view["now"] = unix_milliseconds();
  const Ruling ruling = rule(model, json::Record(view), context);
  if (!ruling.reads_clock) view.erase("now");
  view.insert({{"digest", ruling.digest}, {"rules", json::strings(ruling.rules)}});
  try {
    Faults added;
    if (ruling.rewritten != asked)
      governed.query = with_changes(query, asked, ruling.rewritten, added);
    if (!query.joined.empty()) governed.query.groups = query.groups;
    impose(ruling.filters, governed.query, added, /*is_in_utc=*/true);
    governed.query.may_name_hidden = true;
    cube::Binding::of(model, governed.query, planner, added);
  } catch (const Rejection& rejection) {
    throw Error(ErrorCode::kNotAllowed, "What the Cube project adds to this query (" +
                                            join(ruling.rules, ", ") + ") cannot be applied. " +
                                            rejection.what());
  }
  return governed;
}

bool Project::gives_same(const Model& model, const json::Object& view, const CallContext& context) {
  const json::Record kept(view);
  // The project may have hidden a member from this caller in other ways than by a policy.
  if (model.caller_view) {
    for (const std::string& name : members_of(kept.object("query"))) {
      const Member* member = model.member(name);
      if (member == nullptr || !(member->is_public || member->is_hidden_as_key)) return false;
    }
  }
  return rule(model, kept, context).digest == kept.text("digest");
}

std::string Project::view_key(const Model& model, const CallContext& context) {
  const auto configuration = configuration_.current(context);
  if (configuration->rewrite_reads_caller) return identify(context).key();
  // It throws for a caller who is turned away.
  if (configuration->admits) identify(context);
  if (!model.caller_view) return {};
  json::Array withheld;
  for (const auto& [name, policy] : model.caller_view->policies) {
    if (std::ranges::any_of(policy.grants, &Grant::is_whole)) continue;
    withheld.emplace_back(name);
    for (const Grant& grant : policy.grants) {
      withheld.push_back(json::Array{json::Array(grant.includes.begin(), grant.includes.end()),
                                     json::Array(grant.excludes.begin(), grant.excludes.end()),
                                     grant.filters});
    }
  }
  if (withheld.empty()) return model.caller_view->digest;
  return sha256(model.caller_view->digest + json::write(withheld));
}

}  // namespace assay::semantic::project
