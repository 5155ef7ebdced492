#include "features/catalog/dbt/target.h"

#include "base/log.h"

namespace assay::catalog::dbt {

using warehouse::PrivateTables;
using watched_files::LoadPass;
using watched_files::Location;

Target::Target(Options options, store::Store& store)
    : options_(std::move(options)),
      store_(store),
      project_(std::bind_front(&Target::load, this), options_.refresh_seconds) {
  for (const char* name : {"run_results.json", "sources.json", "freshness.json"}) {
    outcomes_.emplace_back(
        [this, name](LoadPass& pass) {
          auto artifact = pass.find(choices(name));
          return artifact ? read_outcomes(std::move(*artifact)) : Outcomes();
        },
        options_.refresh_seconds);
  }
}

std::vector<Location> Target::choices(std::string_view name) const {
  const Location& given = options_.manifest;
  if (!given.is_folder() && name == "manifest.json") return {given};
  if (options_.catalog && name == "catalog.json") return {*options_.catalog};
  // A query string is most likely a signature, which holds for one file.
  if (given.url() && !given.url()->query.empty() && !given.is_folder()) return {};
  std::vector<Location> all;
  for (const std::string& file : {std::string(name), std::string(name) + ".gz"}) {
    all.push_back(given.is_folder() ? given.child(file) : given.sibling(file));
    if (given.is_folder() && !given.url()) all.push_back(given.child("target/" + file));
  }
  return all;
}

Project Target::load(LoadPass& pass) {
  Manifest manifest = read_manifest(pass.read(choices("manifest.json")));
  try {
    auto artifact =
        options_.catalog ? pass.read({&*options_.catalog, 1}) : pass.find(choices("catalog.json"));
    built_ = artifact ? read_built_tables(std::move(*artifact)) : BuiltTables();
  } catch (const Error& error) {
    pass.report(error);
  }
  Project project = make_project(std::move(manifest), built_, options_.setting);
  try {
    store_.run(
        "INSERT INTO private_tables (manifest, names) VALUES ($1, $2), ($3, $4) ON CONFLICT "
        "(manifest) DO UPDATE SET names = excluded.names",
        {options_.manifest.describe(), project.private_tables->encode(), columns_key(),
         project.hidden_columns->encode()});
  } catch (const Error& error) {
    log::warn(error.with_hint());
  }
  return project;
}

std::shared_ptr<const PrivateTables> Target::private_tables(const CallContext& context) {
  if (const auto project = project_.if_loaded(context)) return project->private_tables;
  const auto stored = store_.run("SELECT names FROM private_tables WHERE manifest = $1",
                                 {options_.manifest.describe()});
  if (!stored.empty())
    return std::make_shared<const PrivateTables>(PrivateTables::decode(stored.front().text(0)));
  auto none = std::make_shared<PrivateTables>();
  none->is_known = false;
  return none;
}

std::shared_ptr<const std::vector<policy::Rule>> Target::column_rules(const CallContext& context) {
  if (const auto project = project_.if_loaded(context)) return project->column_rules;
  const auto stored =
      store_.run("SELECT names FROM private_tables WHERE manifest = $1", {columns_key()});
  const std::string encoded = stored.empty() ? "[]" : stored.front().text(0);
  return std::make_shared<const std::vector<policy::Rule>>(
      HiddenColumns(std::string_view(encoded)).rules(source(), options_.setting.all_sources));
}

std::vector<std::shared_ptr<const Outcomes>> Target::outcomes(const CallContext& context) {
  std::vector<std::shared_ptr<const Outcomes>> all;
  for (auto& file : outcomes_) file.start();
  for (auto& file : outcomes_) {
    if (auto loaded = file.if_loaded(context)) all.push_back(std::move(loaded));
  }
  return all;
}

json::Object Target::status(std::vector<std::string>& problems, const CallContext& context) {
  for (auto& file : outcomes_) file.start();
  json::Object status = {
      {"manifest", options_.manifest.describe()}, {"source", source()}, {"loaded", false}};
  std::shared_ptr<const Project> project;
  try {
    project = project_.if_loaded(context);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kTimeout) throw;
    problems.push_back(options_.manifest.describe() + " is still loading, and SQL waits for it.");
    return status;
  }
  status["loaded"] = project != nullptr;
  std::ranges::move(project_.problems(context), std::back_inserter(problems));
  if (!project) return status;
  for (auto& file : outcomes_)
    std::ranges::move(file.problems(context), std::back_inserter(problems));
  status.insert(project->facts.begin(), project->facts.end());
  for (const auto& cycle : project->catalog->cycles())
    problems.push_back(project->catalog->describe_cycle(cycle));
  return status;
}

}  // namespace assay::catalog::dbt
