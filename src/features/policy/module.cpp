#include "features/policy/module.h"

#include <yaml-cpp/yaml.h>

#include "base/config/node.h"
#include "features/policy/inspection/check.h"
#include "features/policy/inspection/personal_columns.h"
#include "features/policy/inspection/ruled_tables.h"
#include "features/policy/schema.h"
#include "features/policy/status.h"
#include "query/warehouse/policy/enforcement.h"
#include "server/auth/signer.h"

namespace assay::policy {

config::Settings Module::settings() {
  return {
      {.name = "policy",
       .type = config::path(file_.path),
       .help = "A YAML file that says which tables, columns and rows are hidden from whom, and "
               "what limits they have.",
       .is_own_data = true},
      {.name = "jwt_groups_claim",
       .type = config::text(options_.groups_claim),
       .fallback = "groups",
       .help = "The claim that holds a caller's groups, for the policy. Dots lead into an "
               "object.",
       .is_advanced = true},
      {.name = "open_links",
       .type = config::truth(options_.are_links_open),
       .fallback = "false",
       .help = "Lets anyone open a link to a report or an export, even if the policy hides what "
               "it holds from some callers.",
       .is_advanced = true}};
}

config::Sections Module::sections() {
  const auto read = [this](const config::Node& node) {
    // Were it taken for no policy, a wrong indent or a file cut short would open every table.
    if (node.kind == config::Node::Kind::kNull)
      throw node.fault("has no value", "Indent its keys under it, or take it out.");
    section_ = std::make_shared<const config::Node>(node);
    return std::vector<config::Layer>();
  };
  return {{.name = "policy",
           .help = "What is hidden from whom, and what limits they have. Or the path of a file "
                   "that says so.",
           .schema = policy_schema(),
           .read = read,
           .checks_itself = true,
           .is_own_data = true}};
}

void Module::check_settings(const toolkit::Resolved& /*resolved*/) {
  if (!section_) return;
  // If one stood over the other, as a setting does, its rules would be dropped unnoticed.
  if (!file_.path.empty())
    throw section_->fault("is a second policy, since ASSAY_POLICY names " + file_.path.string(),
                          "Keep one of them.");
  file_ = {.path = section_->file, .find_root = [section = section_](const std::string& text) {
             const config::Node now = section->read_again(text);
             now.refuse_secrets();
             return *now.yaml;
           }};
}

void Module::wrap_sources(std::vector<warehouse::Source>& sources,
                          const toolkit::Storage& storage) {
  PolicyFile* file = nullptr;
  if (!file_.path.empty()) {
    std::vector<KnownSource> known;
    known.reserve(sources.size());
    for (const warehouse::Source& source : sources)
      known.push_back({source.name, &source.engine->dialect(), source.is_listed});
    file = &storage.owner.make<PolicyFile>(file_, std::move(known));
  }
  in_force_ = &storage.owner.make<PolicyInForce>(file, further_rules_, options_, storage.store);
  auto& signer = storage.owner.make<auth::Signer>(storage.store);
  for (warehouse::Source& source : sources) {
    warehouse::enforce_policy(source, std::bind_front(&PolicyInForce::access, in_force_),
                              [&signer] { return signer.digest("key of a policy's hashes"); });
  }
}

void Module::open() {
  if (in_force_->file() == nullptr) return;
  services().dispatcher.watch(
      [this](const mcp::CallRecord& call) { in_force_->note(call.peer.caller); });
}

// A server that nobody calls still logs a fault in a changed file.
void Module::start() {
  if (PolicyFile* file = in_force_->file()) {
    services().owner.make<toolkit::Scheduler>(
        std::vector<toolkit::ScheduledJob>{
            [file](const CallContext& context) { file->current(context); }},
        /*seconds=*/1.0);
  }
}

void Module::add_status(toolkit::Status& status, const CallContext& context) {
  status.fields["policy"] = status_of(*in_force_, status.problems, context);
  if (in_force_->file() != nullptr && context.caller() != nullptr &&
      context.caller()->role == Role::kAdmin) {
    std::ranges::move(
        idle_rules(in_force_->document(context)->policy, services().warehouse, context),
        std::back_inserter(status.problems));
  }
}

void Module::diagnose(toolkit::Findings& findings) {
  const auto document = in_force_->document(services().warehouse.timed_for_background({}));
  if (in_force_->file() != nullptr) {
    findings.section("Policy");
    check_policy(*document, services(), findings);
  }
  point_to_personal_columns(document->policy, services().warehouse, findings);
}

}  // namespace assay::policy
