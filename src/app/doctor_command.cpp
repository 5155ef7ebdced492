#include <fmt/core.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/program.h"
#include "base/terminal.h"
#include "base/text.h"
#include "features/operations/source_check.h"
#include "server/serving/sign_in.h"

namespace assay::app {
namespace {

using toolkit::Findings;

void print_settings(const Configuration& configuration, Findings& findings) {
  const toolkit::Settings& settings = configuration.settings();
  serving::Settings unused;
  const config::Settings for_http = serving::declare_settings(unused);
  std::vector<std::vector<std::string>> rows = {{"Setting", "Value", "From"}};
  for (std::size_t index = 0; index < configuration.declared().size(); ++index) {
    const config::Setting& declared = configuration.declared()[index];
    auto [variable, value, origin] = configuration.resolution().settings[index];
    if (declared.name == "home") value = settings.home;
    if (declared.name == "audit_dir") value = settings.audit_dir;
    const bool is_unused = !settings.serves_http() &&
                           std::ranges::count(for_http, declared.name, &config::Setting::name) > 0;
    if (origin == "default" && (value.empty() || declared.is_advanced || is_unused)) continue;
    rows.push_back({variable, value.empty() ? "(unset)" : value, origin});
  }
  fmt::print("assay {}\n\n{}", program_version(), format_table(rows));
  for (const std::string& warning : configuration.resolution().warnings) findings.note(warning);
}

void tell_of_other_sources(store::SourceIds& ids, Findings& findings) {
  for (const store::SourceIds::Source& other : ids.others()) {
    findings.note(fmt::format(
        "The store also holds the work of the source {}, which these settings do not see.{}",
        other.describe(),
        ids.can_adopt(other) ? " If that has moved here, run: assay adopt --from " + other.id
                             : ""));
  }
}

void check_state(Runtime& runtime, Findings& findings) {
  const toolkit::Services& services = runtime.services();
  const toolkit::Settings& settings = services.settings;
  findings.section("State");
  findings.run([&] {
    const int version = services.store.version();
    check_store_is_whole(settings);
    return fmt::format(
        "The store is at format version {}. Stored results: {}. No record or file is damaged.",
        version, services.warehouse.receipts().usage().results);
  });
  if (findings.fixes() == 0) tell_of_other_sources(runtime.source_ids(), findings);
  findings.run([&] {
    services.journal.check();
    return "The audit log can be written.";
  });
  std::error_code error;
  const fs::perms shared = fs::status(settings.home, error).permissions() &
                           (fs::perms::group_all | fs::perms::others_all);
  if (!error && shared != fs::perms::none) {
    findings.note("Other users can open the state folder. Run: " +
                  shell_line(std::array<std::string, 3>{"chmod", "700", settings.home}));
  }
}

void check_sign_in(const toolkit::Settings& settings, store::Store& store, Findings& findings) {
  if (!settings.serves_http() && settings.serving.sign_in.jwks_url.empty()) return;
  findings.section("Sign-in");
  findings.run([&] {
    const serving::SignIn plan = plan_sign_in(settings.serving, settings.home, store);
    for (const std::string& warning : plan.warnings) findings.warn(warning);
    if (plan.options.provider)
      findings.ok(fmt::format("The provider's keys: {}.",
                              auth::Provider(*plan.options.provider).count_keys()));
    return "By " + join(plan.ways, ", ") + ".";
  });
}

}  // namespace

int run_doctor(const Configuration& configuration) {
  Runtime runtime(configuration);
  const toolkit::Services& services = runtime.services();
  Findings findings;
  print_settings(configuration, findings);
  check_state(runtime, findings);
  const bool is_state_sound = findings.fixes() == 0;
  check_sign_in(services.settings, services.store, findings);
  for (const warehouse::Source& source : services.warehouse.sources()) {
    if (source.is_listed) operations::check_source(services.warehouse, source, findings);
  }
  for (toolkit::Module* module : configuration.active_modules()) {
    try {
      module->diagnose(findings);
    } catch (const Error& error) {
      // A store that cannot be opened has been reported once already.
      if (is_state_sound) findings.fix(error.with_hint());
    }
  }
  fmt::print("\n{}\n", findings.verdict());
  return findings.fixes() == 0 ? 0 : 1;
}

}  // namespace assay::app
