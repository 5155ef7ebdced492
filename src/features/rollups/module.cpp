#include "features/rollups/module.h"

#include <fmt/core.h>

#include <cmath>
#include <ranges>

#include "base/text.h"
#include "features/rollups/reader.h"
#include "features/rollups/tools/tools.h"

namespace assay::rollups {

config::Settings Module::settings() {
  return {
      {.name = "rollups_enabled",
       .type = config::truth(is_enabled_),
       .fallback = "true",
       .help = "False builds none of the models' `pre_aggregations`, and sends every query to its "
               "source."},
      {.name = "rollup_time_zones",
       .aliases = {"CUBEJS_SCHEDULED_REFRESH_TIMEZONES"},
       .type = config::names(zone_names_),
       .fallback = "UTC",
       .help = "The time zones in which a Cube model's rollups are built."},
  };
}

void Module::check_settings(const toolkit::Resolved& /*resolved*/) {
  if (zone_names_.empty()) zone_names_ = {"UTC"};
  for (const std::string& name : zone_names_) {
    if (Zone::named(name)) continue;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("ASSAY_ROLLUP_TIME_ZONES has {}, which is no zone.", abbreviate(name)),
                "Write names such as UTC,Europe/Paris.");
  }
}

void Module::open() {
  const toolkit::Services& all = services();
  std::vector<Zone> zones;
  zones.reserve(zone_names_.size());
  for (const std::string& name : zone_names_) zones.push_back(Zone::named(name).value());
  auto& builder = all.owner.make<Builder>(all.store, snapshots_.definitions().source_ids(),
                                          all.warehouse, all.scratch);
  rollups_ = &all.owner.make<Rollups>(semantic_.runner(), builder, std::move(zones));
  if (is_enabled_)
    semantic_.take_shortcut(all.owner.make<Reader>(*rollups_, all.warehouse, all.scratch));
}

std::string Module::off_reason() const {
  if (!is_enabled_) return "It is off until the operator sets ASSAY_ROLLUPS_ENABLED to true.";
  return semantic_.missing_models();
}

void Module::add_tools(mcp::Registry& registry) {
  add_rollup_tools(registry, *rollups_, services().warehouse);
}

std::vector<toolkit::ScheduledJob> Module::scheduled_jobs() {
  if (!off_reason().empty()) return {};
  return {std::bind_front(&Module::refresh_due, this)};
}

void Module::refresh_due(const CallContext& context) {
  constexpr double kTidyingSeconds = 3600;
  const Rollups::List declared = rollups_->all(context);
  const std::vector<Build> builds =
      declared.empty() ? std::vector<Build>() : rollups_->builder().builds().all();
  const std::int64_t pause = std::llround(services().settings.schedule_seconds * 1000);
  for (const auto& rollup : declared) {
    for (const std::string& role : Rollups::roles_of(*rollup, builds)) {
      const auto is_due = [&] { return rollups_->is_due(*rollup, role, pause, context); };
      const auto job_lock =
          is_due()
              ? rollups_->builder().try_lock(fmt::format("job rollup {} {}", rollup->name, role))
              : nullptr;
      // Another process may have done it meanwhile.
      if (!job_lock || !is_due()) continue;
      toolkit::call_as_scheduler(services().dispatcher, "refresh_rollup",
                                 {{"name", rollup->name}, {"database_role", role}}, context);
    }
  }
  if ((since_tidying_ && since_tidying_->seconds() < kTidyingSeconds) ||
      !toolkit::has_store(services().settings))
    return;
  since_tidying_.emplace();
  rollups_->drop_unused(declared, context);
}

void Module::diagnose(toolkit::Findings& findings) {
  if (!off_reason().empty()) return;
  const CallContext context = as_builder({}, {});
  for (const auto& rollup : rollups_->all(context)) {
    findings.section("Rollups");
    const std::string subject =
        fmt::format("{}: The rollup {}", rollup->place.text(), rollup->name);
    try {
      if (rollup->fault) throw Error(*rollup->fault);
      for (const Design& design : rollup->zones | std::views::join) {
        rollups_->builder().check(rollup->declaration, design, context);
        const Build build = rollups_->builder().build_of(design, {});
        if (!build.error.empty())
          throw Error(ErrorCode::kUnavailable, "Its last refresh failed. " + build.error);
      }
      findings.ok(subject + " can be built.");
    } catch (const Error& error) {
      const std::string text = fmt::format("{} is not built, so its queries go to the source. {}",
                                           subject, error.with_hint());
      // What assay does not build is no mistake of the model.
      if (error.code() == ErrorCode::kNotAllowed) {
        findings.warn(text);
      } else {
        findings.fix(text);
      }
    }
    for (const std::string& remark : rollup->remarks)
      findings.warn(fmt::format("{}: {}", subject, remark));
  }
}

}  // namespace assay::rollups
