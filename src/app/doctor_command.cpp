#include <fmt/core.h>

#include "app/assembly.h"
#include "app/commands.h"
#include "app/terminal.h"
#include "base/secrets.h"

namespace assay::app {
namespace {

// Prints findings as they come, and remembers whether any needs fixing.
class Findings {
 public:
  static void ok(std::string_view text) { fmt::print("  ok    {}\n", printable(text)); }
  static void note(std::string_view text) { fmt::print("  note  {}\n", printable(text)); }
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

 private:
  int count_ = 0;
};

void print_settings(const Configuration& configuration) {
  std::vector<std::vector<std::string>> rows = {{"Setting", "Value", "From"}};
  for (const config::ResolvedSetting& setting : configuration.resolution.settings) {
    std::string value =
        is_secret_name(setting.variable) ? std::string(kRedacted) : redact_urls(setting.value);
    if (setting.variable == "ASSAY_HOME") value = configuration.settings.home;
    if (setting.variable == "ASSAY_AUDIT_DIR") value = configuration.settings.audit_dir;
    rows.push_back({setting.variable, value.empty() ? "(unset)" : value, setting.origin});
  }
  fmt::print("assay {}\n\n{}", ASSAY_VERSION, format_table(rows));
  for (const std::string& warning : configuration.resolution.warnings) Findings::note(warning);
}

void check_state(const Settings& settings, Assembly& assembly, Findings& findings) {
  fmt::print("\nState\n");
  findings.run([&] {
    return fmt::format("The store is at format version {}. Stored results: {}.",
                       assembly.store->version(), assembly.receipts.usage().results);
  });
  findings.run([&] {
    assembly.audit_log.check();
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

void check_source(const warehouse::Warehouse& warehouse, const warehouse::Source& source,
                  Findings& findings) {
  fmt::print("\nSource {} ({})\n", source.name, source.engine->name());
  findings.run([&] {
    warehouse.dry_run(warehouse.admit({.sql = "SELECT 1", .source = source.name}, {}));
    return "The engine answers.";
  });
  findings.run([&] {
    const engine::Status status = source.engine->status(warehouse.timed({}));
    if (const json::Value* confinement = status.facts.if_contains("confinement")) {
      const std::string text = fmt::format("Confinement: {}.", json::text_of(*confinement));
      if (status.facts.at("fully_confined") == true) {
        Findings::ok(text);
      } else {
        Findings::note(text + " Use Linux 5.13 or later, with Landlock and seccomp enabled.");
      }
    }
    for (const std::string& problem : status.problems) findings.fix(problem);
    const auto count = [&](std::string_view key) {
      return status.facts.at(key).to_number<std::size_t>();
    };
    if (count("tables") == 0)
      Findings::note("No data is served. Name files or folders, or set ASSAY_DATA.");
    if (count("tables_not_yet_read") > 0) {
      Findings::note(fmt::format("Large files that are checked only when first queried: {}.",
                                 count("tables_not_yet_read")));
    }
    return fmt::format("Tables: {}.", count("tables"));
  });
}

}  // namespace

int run_doctor(const Configuration& configuration) {
  Assembly assembly(configuration.settings);
  Findings findings;
  print_settings(configuration);
  check_state(configuration.settings, assembly, findings);
  for (const warehouse::Source& source : assembly.warehouse.sources())
    check_source(assembly.warehouse, source, findings);
  fmt::print("\n{}\n", findings.count() == 0 ? "Nothing to fix."
                                             : fmt::format("To fix: {}.", findings.count()));
  return findings.count() == 0 ? 0 : 1;
}

}  // namespace assay::app
