#include <fmt/core.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/program.h"
#include "base/terminal.h"
#include "base/text.h"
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

// Names the first tables, with what a query of each would be warned of.
void show_tables(engine::Engine& engine, Findings& findings, const CallContext& context) {
  std::size_t room = 50;
  for (const engine::DatabaseSummary& database : engine.databases(context)) {
    std::vector<std::string> names = engine.tables(database.name, context).names;
    names.resize(std::min(names.size(), room));
    if (names.empty()) continue;
    room -= names.size();
    const std::size_t more = database.table_count - std::min(database.table_count, names.size());
    findings.ok(fmt::format("In {}: {}{}.", database.name, join(names, ", "),
                            more == 0 ? "" : fmt::format(" and {} more", more)));
    for (const engine::TableSummary& table : engine.summarize(database.name, names, context)) {
      if (!table.rows || !table.problem.empty()) continue;
      const sql::TableName name{database.name, table.name};
      for (const std::string& warning : engine.describe(name, context).warnings)
        findings.warn(name.text() + ": " + warning);
    }
  }
}

std::string check_files(engine::Engine& engine, const engine::Status& status, Findings& findings,
                        const CallContext& context) {
  if (const json::Value* confinement = status.facts.if_contains("confinement")) {
    const std::string text = fmt::format("Confinement: {}.", json::text_of(*confinement));
    if (status.facts.at("fully_confined") == true) {
      findings.ok(text);
    } else {
      findings.note(text + " Use Linux 5.13 or later, with Landlock and seccomp enabled.");
    }
  }
  const auto count = [&](std::string_view key) {
    return status.facts.at(key).to_number<std::size_t>();
  };
  if (count("tables") == 0)
    findings.note("No data is served. Name files or folders, or set ASSAY_DATA or ASSAY_URL.");
  if (count("tables_not_yet_read") > 0)
    findings.note(fmt::format("Large files that are checked only when first queried: {}.",
                              count("tables_not_yet_read")));
  if (count("tables") > 0) show_tables(engine, findings, context);
  return fmt::format("Tables: {}.", count("tables"));
}

std::string check_server(const warehouse::Source& source, const engine::Status& status,
                         Findings& findings, const CallContext& context) {
  findings.ok(fmt::format("Version {}, time zone {}.", json::text_of(status.facts.at("version")),
                          json::text_of(status.facts.at("time_zone"))));
  if (status.facts.at("account_can_write") == false) findings.ok("The account cannot write.");
  std::vector<std::string> names;
  std::size_t tables = 0;
  for (const engine::DatabaseSummary& database : source.engine->databases(context)) {
    names.push_back(database.name);
    tables += database.table_count;
  }
  for (const std::string& permitted : source.scope.databases) {
    if (!contains(names, permitted))
      findings.warn(
          fmt::format("{} is permitted, but the account sees no such database.", permitted));
  }
  return fmt::format("Tables: {}.", tables);
}

void check_source(const warehouse::Warehouse& warehouse, const warehouse::Source& source,
                  Findings& findings) {
  findings.section(fmt::format("Source {} ({}{}{})", source.name, source.engine->name(),
                               source.address.empty() ? "" : ", ", source.address));
  const int earlier = findings.fixes();
  findings.run([&] {
    warehouse.dry_run(warehouse.admit({.sql = "SELECT 1", .source = source.name}, {}));
    return "The engine answers.";
  });
  if (!source.address.empty() && findings.fixes() > earlier) return;
  findings.run([&] {
    const CallContext context = warehouse.timed({});
    const engine::Status status = source.engine->status(context);
    for (const std::string& problem : status.problems) findings.fix(problem);
    for (const std::string& warning : status.warnings) findings.warn(warning);
    return source.address.empty() ? check_files(*source.engine, status, findings, context)
                                  : check_server(source, status, findings, context);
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
    if (source.is_listed) check_source(services.warehouse, source, findings);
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
