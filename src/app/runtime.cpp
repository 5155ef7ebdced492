#include "app/runtime.h"

#include <cmath>
#include <ranges>

#include "base/content/text_folder.h"
#include "base/program.h"
#include "base/text.h"
#include "base/time.h"
#include "platform/store/local_store.h"
#include "platform/store/postgres/shared_store.h"
#include "query/engine/postgres/address.h"
#include "query/sources/sources.h"
#include "query/warehouse/copies/input_fetcher.h"

namespace assay::app {

using toolkit::Module;

constexpr double kMebibyte = 1 << 20;

std::unique_ptr<store::Store> open_store(const toolkit::Settings& settings) {
  if (settings.state_url.empty()) return store::make_local_store(settings.home);
  return store::postgres::make_shared_store(engine::postgres::Address(settings.state_url).text(),
                                            settings.home);
}

std::unique_ptr<journal::Journal> open_journal(const toolkit::Settings& settings,
                                               store::Store& store) {
  return journal::open_journal(settings.audit_dir, settings.state_url.empty() ? nullptr : &store);
}

Runtime::Runtime(const Configuration& configuration)
    : configuration_(configuration),
      settings_(configuration.settings()),
      store_(open_store(settings_)),
      source_ids_(*store_, locate_sources(settings_.sources)),
      receipts_(*store_,
                {.milliseconds = std::llround(settings_.result_days * kSecondsPerDay * 1000),
                 .bytes = std::llround(settings_.result_megabytes * kMebibyte)}),
      warehouse_(make_sources(), receipts_,
                 {.timeout_seconds = settings_.query_timeout,
                  .max_rows = static_cast<std::size_t>(settings_.max_rows),
                  .reply_bytes = static_cast<std::size_t>(settings_.max_response_bytes),
                  .background_seconds = settings_.background_timeout}),
      exports_(*store_, copier_for(settings_, settings_.max_export_gb),
               receipts_.retention().milliseconds),
      scratch_(*store_,
               make_scratch_backend(settings_.sources, *store_,
                                    copier_for(settings_, settings_.max_export_gb)),
               warehouse_, settings_.sources.scratch_url.empty() ? "local" : "",
               std::llround(settings_.max_export_gb * sources::kGibibyte)),
      journal_(open_journal(settings_, *store_)),
      audit_log_(*journal_),
      jobs_(*store_, settings_.background_queries, receipts_.retention().milliseconds),
      dispatcher_(registry_, audit_log_,
                  settings_.refuses_large_results ? settings_.max_response_bytes : SIZE_MAX),
      services_{settings_, *store_,   warehouse_,  exports_,       scratch_,
                jobs_,     *journal_, dispatcher_, module_objects_} {
  warehouse_.identify_with(source_ids_);
  warehouse_.fetch_inputs_with(
      warehouse::make_input_fetcher(copier_for(settings_, settings_.max_export_gb), scratch_));
  for (Module* module : configuration_.active_modules()) {
    module->attach(services_);
    module->open();
  }
  add_tools();
  server_.emplace(dispatcher_, identity());
}

std::vector<warehouse::Source> Runtime::make_sources() {
  std::vector<warehouse::Source> all = sources::make_sources(settings_.sources, *store_);
  const std::vector<Module*> modules = configuration_.active_modules();
  for (Module* module : std::views::reverse(modules))
    module->wrap_sources(all, {settings_, *store_, source_ids_, source_objects_});
  return all;
}

std::vector<Module*> Runtime::offered_modules() const {
  const toolkit::Profile& profile = configuration_.profile();
  std::vector<Module*> offered = configuration_.active_modules();
  std::erase_if(offered, [&](const Module* module) {
    return module != &profile && !profile.offers(*module);
  });
  return offered;
}

void Runtime::add_tools() {
  for (Module* module : offered_modules())
    registry_.extend_tools(std::bind_front(&Module::extend_tool, module));
  for (Module* module : offered_modules())
    registry_.add_unless(module->off_reason(), [&] { module->add_tools(registry_); });
  registry_.fit_core();
  try {
    registry_.show_toolsets(settings_.toolsets);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("ASSAY_TOOLSETS: ") + error.what(), error.hint());
  }
}

mcp::Identity Runtime::identity() const {
  const std::string dialect(warehouse_.common_dialect());
  std::string instructions = replace_all(
      content("instructions.md"), "{{dialect}}",
      dialect.empty() ? "list_sources gives each source's SQL dialect" : dialect + " SQL");
  for (const Module* module : offered_modules()) instructions += module->instructions();
  return configuration_.profile().identity(
      {"assay", std::string(program_version()), std::move(instructions)});
}

toolkit::Scheduler Runtime::start() {
  for (Module* module : configuration_.active_modules()) module->start();
  std::vector<toolkit::ScheduledJob> jobs = {[this](const CallContext& context) {
    if (has_store(settings_)) warehouse_.recheck_grants(context);
  }};
  for (Module* module : offered_modules()) {
    if (module->off_reason().empty())
      std::ranges::move(module->scheduled_jobs(), std::back_inserter(jobs));
  }
  return {std::move(jobs), settings_.schedule_seconds};
}

void Runtime::finish() {
  jobs_.finish_all();
  for (Module* module : configuration_.active_modules()) module->finish();
}

}  // namespace assay::app
