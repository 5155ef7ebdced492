#include <fmt/core.h>

#include "app/assembly.h"
#include "app/commands.h"
#include "app/semantic_parts.h"
#include "app/sign_in.h"
#include "app/terminal.h"
#include "base/text.h"

namespace assay::app {
namespace {

// Prints findings as they come, and remembers whether any needs fixing.
class Findings {
 public:
  static void ok(std::string_view text) { fmt::print("  ok    {}\n", printable(text)); }
  static void note(std::string_view text) { fmt::print("  note  {}\n", printable(text)); }
  void warn(std::string_view text) {
    fmt::print("  WARN  {}\n", printable(text));
    ++warnings_;
  }
  void fix(std::string_view text) {
    fmt::print("  FIX   {}\n", printable(text));
    ++count_;
  }

  // `check` returns what it found, or throws what to fix.
  void run(const std::function<std::string()>& check) {
    try {
      ok(check());
    } catch (const Error& error) {
      fix(fmt::format("{} {}", error.what(),
                      error.hint().find("doctor") == std::string::npos ? error.hint() : ""));
    }
  }

  int count() const { return count_; }
  std::string verdict() const {
    if (count_ > 0) return fmt::format("To fix: {}.", count_);
    return warnings_ == 0 ? "Nothing to fix."
                          : fmt::format("It works. Warnings to read: {}.", warnings_);
  }

 private:
  int count_ = 0;
  int warnings_ = 0;
};

// The many variables of the other servers, the gates, Grafana and chains would bury the rest.
bool is_shown_only_if_set(std::string_view variable) {
  consume(variable, "ASSAY_");
  return is_one_of(variable.substr(0, variable.find('_')),
                   {"CLICKHOUSE", "CHDB", "EMBEDDINGS", "MIN", "REQUIRE", "ENFORCE", "GRAFANA",
                    "RPC", "ABI", "BLOCKSCOUT", "CONTRACT"});
}

void print_settings(const Configuration& configuration) {
  std::vector<std::vector<std::string>> rows = {{"Setting", "Value", "From"}};
  ServingSettings unused;
  const std::vector<config::Setting> serving = declare_serving_settings(unused);
  for (const config::ResolvedSetting& setting : configuration.resolution.settings) {
    if (setting.origin == "default" && is_shown_only_if_set(setting.variable)) continue;
    if (setting.origin == "default" && configuration.settings.transport == "stdio" &&
        std::ranges::count(serving, setting.variable, &config::Setting::variable) > 0)
      continue;
    std::string value = setting.value;
    if (setting.variable == "ASSAY_HOME") value = configuration.settings.home;
    if (setting.variable == "ASSAY_AUDIT_DIR") value = configuration.settings.audit_dir;
    if (setting.origin == "default" && value.empty()) continue;
    rows.push_back({setting.variable, value.empty() ? "(unset)" : value, setting.origin});
  }
  fmt::print("assay {}\n\n{}", ASSAY_VERSION, format_table(rows));
  for (const std::string& warning : configuration.resolution.warnings) Findings::note(warning);
}

void tell_of_other_sources(store::SourceIds& ids) {
  for (const store::SourceIds::Source& other : ids.others()) {
    Findings::note(fmt::format(
        "The store also holds the work of the source {}, which these settings do not see.{}",
        other.describe(),
        ids.can_adopt(other) ? " If that has moved here, run: assay adopt --from " + other.id
                             : ""));
  }
}

void check_state(const Settings& settings, Assembly& assembly, Findings& findings) {
  fmt::print("\nState\n");
  findings.run([&] {
    const int version = assembly.store->version();
    check_store_is_whole(settings);
    return fmt::format(
        "The store is at format version {}. Stored results: {}. No record or file is damaged.",
        version, assembly.receipts.usage().results);
  });
  if (findings.count() == 0) tell_of_other_sources(assembly.source_ids);
  findings.run([&] {
    assembly.journal->check();
    return "The audit log can be written.";
  });
  std::error_code error;
  const fs::perms shared = fs::status(settings.home, error).permissions() &
                           (fs::perms::group_all | fs::perms::others_all);
  if (!error && shared != fs::perms::none) {
    Findings::note("Other users can open the state folder. Run: " +
                   shell_line(std::array<std::string, 3>{"chmod", "700", settings.home}));
  }
}

void check_sign_in(const Settings& settings, store::Store& store, Findings& findings) {
  if (settings.transport == "stdio" && settings.serving.sign_in.jwks_url.empty()) return;
  fmt::print("\nSign-in\n");
  findings.run([&] {
    const SignIn plan = plan_sign_in(settings, store);
    for (const std::string& warning : plan.warnings) findings.warn(warning);
    if (plan.options.provider)
      Findings::ok(fmt::format("The provider's keys: {}.",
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
    Findings::ok(fmt::format("In {}: {}{}.", database.name, join(names, ", "),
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
      Findings::ok(text);
    } else {
      Findings::note(text + " Use Linux 5.13 or later, with Landlock and seccomp enabled.");
    }
  }
  const auto count = [&](std::string_view key) {
    return status.facts.at(key).to_number<std::size_t>();
  };
  if (count("tables") == 0)
    Findings::note("No data is served. Name files or folders, or set ASSAY_DATA or ASSAY_URL.");
  if (count("tables_not_yet_read") > 0)
    Findings::note(fmt::format("Large files that are checked only when first queried: {}.",
                               count("tables_not_yet_read")));
  if (count("tables") > 0) show_tables(engine, findings, context);
  return fmt::format("Tables: {}.", count("tables"));
}

std::string check_server(const warehouse::Source& source, const engine::Status& status,
                         Findings& findings, const CallContext& context) {
  Findings::ok(fmt::format("Version {}, time zone {}.", json::text_of(status.facts.at("version")),
                           json::text_of(status.facts.at("time_zone"))));
  if (status.facts.at("account_can_write") == false) Findings::ok("The account cannot write.");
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
  fmt::print("\nSource {} ({}{}{})\n", source.name, source.engine->name(),
             source.address.empty() ? "" : ", ", printable(source.address));
  const int earlier = findings.count();
  findings.run([&] {
    warehouse.dry_run(warehouse.admit({.sql = "SELECT 1", .source = source.name}, {}));
    return "The engine answers.";
  });
  if (!source.address.empty() && findings.count() > earlier) return;
  findings.run([&] {
    const CallContext context = warehouse.timed({});
    const engine::Status status = source.engine->status(context);
    for (const std::string& problem : status.problems) findings.fix(problem);
    for (const std::string& warning : status.warnings) findings.warn(warning);
    return source.address.empty() ? check_files(*source.engine, status, findings, context)
                                  : check_server(source, status, findings, context);
  });
}

void check_catalog(Assembly& assembly, Findings& findings) {
  std::vector<std::string> problems;
  const json::Object status =
      assembly.catalog_inputs.status(problems, assembly.warehouse.timed_for_background({}));
  if (problems.empty() &&
      std::ranges::all_of(status, [](const auto& part) { return part.value().is_null(); }))
    return;
  fmt::print("\nCatalog\n");
  const json::Value& dbt = status.at("dbt");
  const auto count = [](const json::Value& part, const char* key) {
    return json::write(part.at(key));
  };
  if (json::member(dbt, "loaded") == true) {
    Findings::ok(fmt::format("dbt models: {}, of which private: {}. Sources: {}. Metrics: {}.",
                             count(dbt, "models"), count(dbt, "private_models"),
                             count(dbt, "sources"), count(dbt, "metrics")));
    if (dbt.at("has_catalog") == false)
      Findings::note(
          "No catalog.json is loaded. dbt docs generate makes one, with every column's type.");
  }
  if (!status.at("docs").is_null())
    Findings::ok(fmt::format("Sections of docs: {}.", count(status.at("docs"), "sections")));
  if (!status.at("lessons").is_null())
    Findings::ok(fmt::format("Lessons: {}.", count(status.at("lessons"), "lessons")));
  if (!status.at("embeddings").is_null() && problems.empty())
    Findings::ok("The embeddings endpoint answers.");
  for (const std::string& problem : problems) findings.fix(problem);
}

void check_models(Assembly& assembly, Findings& findings) {
  constexpr std::size_t kMostShown = 50;
  if (!assembly.layer.is_configured()) return;
  fmt::print("\nSemantic models\n");
  const CallContext context = assembly.warehouse.timed_for_background({});
  std::vector<std::string> problems;
  models_status(assembly.layer, problems, context);
  for (const std::string& problem : problems) findings.fix(problem);
  const semantic::Models models = assembly.layer.current(context);
  for (const auto& loaded : models.all) {
    for (const std::string& remark : loaded->model.remarks) Findings::note(remark);
    findings.run([&] {
      const std::vector<std::string> faults =
          check_against_warehouse(assembly.runner, models, loaded->model);
      for (const std::string& fault : std::span(faults).first(std::min(faults.size(), kMostShown)))
        findings.fix(fault);
      if (faults.size() > kMostShown)
        findings.fix(fmt::format("{} more are not shown.", faults.size() - kMostShown));
      return fmt::format("{} is loaded. Metrics: {}.{}", loaded->model.origin,
                         loaded->metrics->entries().size(),
                         faults.empty() ? " Its SQL fits the warehouse." : "");
    });
  }
}

void check_custom_tools(const Assembly& assembly, Findings& findings) {
  if (!assembly.custom_tools.empty()) fmt::print("\nCustom tools\n");
  for (const sql_tools::CustomTool& tool : assembly.custom_tools) {
    try {
      assembly.warehouse.check_outline({tool.sql, tool.source, tool.database}, {});
      Findings::ok(tool.name);
    } catch (const Error& error) {
      findings.fix(tool.name + ": " + error.with_hint());
    }
  }
}

void check_governed(Assembly& assembly, Findings& findings) {
  sql_metrics::MetricsContext& feature = assembly.metrics;
  const CallContext context = CallContext().on_behalf_of(Caller::local());
  const auto cubes = feature.definitions.all(snapshots::Kind::kCube);
  const auto metrics = feature.definitions.all(snapshots::Kind::kMetric);
  const auto rules = assembly.alerts.rules(context);
  if (cubes.empty() && metrics.empty() && rules->empty()) return;
  fmt::print("\nCubes, metrics and alerts\n");
  const auto check = [&](const std::string& what,
                         const std::function<void(warehouse::QuerySession&)>& work) {
    json::Object trail;
    warehouse::QuerySession session(assembly.warehouse, context, trail);
    try {
      work(session);
      Findings::ok(what);
    } catch (const Error& error) {
      findings.fix(what + ": " + error.with_hint());
    }
  };
  for (const snapshots::Version& cube : cubes) {
    check("The cube " + cube.name, [&](warehouse::QuerySession& /*session*/) {
      assembly.warehouse.dry_run(
          feature.cubes.admit(cube.name, snapshots::Definition::read(cube.body), context));
    });
  }
  for (const snapshots::Version& metric : metrics)
    check("The metric " + metric.name, [&](warehouse::QuerySession& session) {
      feature.metrics.rehearse(metric, session)->dry_run();
    });
  for (const alerts::Rule& rule : *rules)
    check("The alert " + rule.name, [&](warehouse::QuerySession& session) {
      look(rule.condition, rule.is_aggregate, feature.metrics, session);
    });
  for (const std::string& warning : assembly.alerts.warnings(context)) findings.warn(warning);
}

}  // namespace

int run_doctor(const Configuration& configuration) {
  Assembly assembly(configuration.settings);
  Findings findings;
  print_settings(configuration);
  check_state(configuration.settings, assembly, findings);
  check_sign_in(configuration.settings, *assembly.store, findings);
  for (const warehouse::Source& source : assembly.warehouse.sources()) {
    if (source.is_listed) check_source(assembly.warehouse, source, findings);
  }
  check_catalog(assembly, findings);
  check_models(assembly, findings);
  check_custom_tools(assembly, findings);
  try {
    check_governed(assembly, findings);
  } catch (const Error& error) {
    // check_state() has told of a store that cannot be opened.
    if (findings.count() == 0) findings.fix(error.with_hint());
  }
  fmt::print("\n{}\n", findings.verdict());
  return findings.count() == 0 ? 0 : 1;
}

}  // namespace assay::app
