#include "compat/cerebro/scaffold/tools.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <thread>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "compat/cerebro/scaffold/blueprint.h"
#include "compat/cerebro/scaffold/tab_file.h"
#include "features/catalog/tools/replies.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::scaffold {
namespace {

using catalog::Entry;
using mcp::Call;

struct Arguments {
  std::string query;
  std::string module;
  std::string quality_tier;
  std::int64_t limit = 20;
  json::Object blueprint;
};
using A = mcp::Argument<Arguments>;

const char* chart_for(const Entry& entry) {
  const auto has_column = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names,
                               [&](const char* name) { return entry.column(name) != nullptr; });
  };
  if (has_column({"source"}) && has_column({"target"})) return "sankey";
  if (has_column({"q25", "q75"})) return "boxplot";
  const std::vector<std::string> words = split(entry.name, '_');
  if (contains(words, "kpi")) return "numberDisplay";
  if (has_column({"date", "day", "week", "month", "hour"}))
    return has_column({"label", "series", "category"}) ? "area" : "line";
  return has_column({"label", "category"}) || entry.columns.size() > 2 ? "bar" : "numberDisplay";
}

json::Object discover(catalog::Finder& finder, const Arguments& given, Call& call) {
  const auto accepts = [&](const Entry& entry) {
    return entry.has_rows() && entry.name.starts_with("api_") &&
           (given.module.empty() ||
            equals_ignoring_case(catalog::module_of(entry), given.module)) &&
           (given.quality_tier.empty() || equals_ignoring_case(entry.tier, given.quality_tier) ||
            is_among(entry.tags, given.quality_tier));
  };
  const catalog::Ranking ranking = finder.search({.text = given.query, .accepts = accepts},
                                                 finder.warehouse().timed(call.context));
  const auto item = [&](std::size_t at) {
    constexpr std::size_t kColumns = 30;
    const Entry& entry = *ranking.hits[at].entry;
    json::Array columns;
    for (const catalog::Column& column :
         std::span(entry.columns).first(std::min(kColumns, entry.columns.size())))
      columns.emplace_back(column.name);
    json::Object model = catalog::identify(entry);
    model.insert({{"module", catalog::module_of(entry)},
                  {"suggested_chart", chart_for(entry)},
                  {"columns", std::move(columns)},
                  {"description", brief(entry.description, 200)}});
    return model;
  };
  return toolkit::with_page(
      {}, {"models", ranking.hits.size(), item, static_cast<std::size_t>(given.limit)},
      ranking.warnings, finder.warehouse().limits().reply_bytes);
}

// The changes to one project, all worked out before the first is made.
class Changes {
 public:
  explicit Changes(const fs::path& folder)
      : root_(fs::canonical(folder)), lock_(open_file(root_, O_RDONLY | O_DIRECTORY)) {
    // Another process may be editing the same file.
    flock(lock_.get(), LOCK_EX);
  }

  const fs::path& root() const { return root_; }

  // The path with its links followed. Throws NOT_ALLOWED if it leads out of the folder.
  fs::path inside(const fs::path& relative) const {
    fs::path path = fs::weakly_canonical(root_ / relative);
    if (!is_within(path, root_))
      throw Error(ErrorCode::kNotAllowed,
                  abbreviate(relative.string(), 200) + " leads out of the dashboard's folder.",
                  "Nothing was written.");
    return path;
  }

  std::string read(const fs::path& relative) const {
    const fs::path path = inside(relative);
    if (!fs::is_regular_file(path))
      throw Error(ErrorCode::kNotFound,
                  "The dashboard's folder has no " + abbreviate(relative.string(), 200) + ".",
                  "Check METRICS_DASHBOARD_PATH.");
    return read_file(path);
  }

  void put(const fs::path& relative, std::string text) {
    const fs::path path = inside(relative);
    const bool exists = fs::exists(path);
    const bool is_same = exists && read(relative) == text;
    actions.push_back(json::Object{{"path", path.lexically_relative(root_).string()},
                                   {"action", is_same  ? "unchanged"
                                              : exists ? "update"
                                                       : "create"}});
    if (!is_same) files.emplace_back(path, std::move(text));
  }

  // A full disk fails before any file is replaced.
  void apply() const {
    const std::string suffix = random_id(".draft-");
    try {
      for (const auto& [path, text] : files) {
        fs::create_directories(path.parent_path());
        write_all(open_file(path.string() + suffix, O_WRONLY | O_CREAT | O_EXCL).get(), text,
                  path.string());
        fs::permissions(path.string() + suffix, fs::exists(path) ? fs::status(path).permissions()
                                                                 : static_cast<fs::perms>(0644));
      }
      for (const auto& [path, text] : files) fs::rename(path.string() + suffix, path);
    } catch (const std::exception& error) {
      for (std::error_code ignored; const auto& [path, text] : files)
        fs::remove(path.string() + suffix, ignored);
      throw Error(ErrorCode::kUnavailable,
                  std::string("The files could not be written. ") + error.what());
    }
  }

  json::Array actions;
  std::vector<std::pair<fs::path, std::string>> files;

 private:
  fs::path root_;
  Descriptor lock_;
};

json::Object check_build(const fs::path& folder, const CallContext& context) {
  constexpr std::size_t kShownBytes = 1500;
  const Descriptor output(memfd_create("build", MFD_CLOEXEC));
  const char* home = secure_getenv("HOME");
  try {
    const Process build({{"pnpm", "build"},
                         {inherited_path(), std::string("HOME=") + (home == nullptr ? "/" : home)},
                         {-1, output.get(), output.get()},
                         folder});
    for (const CallContext timed = context.with_timeout(120); !build.exit_status();
         std::this_thread::sleep_for(CallContext::kPollInterval))
      timed.check();
    lseek(output.get(), std::max<off_t>(lseek(output.get(), 0, SEEK_END) - off_t{kShownBytes}, 0),
          SEEK_SET);
    return {{"status", build.exit_status() == 0 ? "passed" : "failed"},
            {"output", read_all(output.get(), "the build's output")}};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    return {{"status", error.code() == ErrorCode::kTimeout ? "timed_out" : "skipped"},
            {"output", error.what()}};
  }
}

// A model may not have been built yet, so a query that the guard passes is written all the same.
void try_sql(const warehouse::Warehouse& warehouse, const warehouse::Admitted& query,
             const std::string& id, json::Array& warnings) {
  try {
    warehouse.dry_run(query);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    warnings.emplace_back(
        fmt::format("{} does not run now. {}", id, abbreviate(error.what(), 200)));
  }
}

void check_sql(const warehouse::Warehouse& warehouse, const Blueprint::Query& query,
               json::Array& warnings, Call& call) {
  Call own{.caller = call.caller, .context = call.context};
  try {
    try_sql(warehouse, toolkit::admit(warehouse, {query.sql}, own), query.id, warnings);
    call.trail["statements"].as_array().push_back(own.trail);
  } catch (const Error& error) {
    call.trail["sql"] = query.sql;
    throw Error(error.code(), fmt::format("{}: {} Nothing was written.", query.id, error.what()),
                error.hint());
  }
}

json::Object scaffold(const fs::path& folder, const warehouse::Warehouse& warehouse,
                      const Arguments& given, Call& call) {
  const Blueprint blueprint = Blueprint::read(given.blueprint);
  call.trail["statements"] = json::Array();
  json::Array warnings;
  for (const Blueprint::Query& query : blueprint.queries) {
    if (!trim(query.sql).empty()) check_sql(warehouse, query, warnings, call);
  }
  Changes changes(folder);
  const std::string index = "public/dashboard.yml";
  const fs::path source =
      "public" /
      fs::path(source_in(changes.read(index), index, blueprint.dashboard_id)).relative_path();
  for (const Blueprint::Query& query : blueprint.queries) {
    const std::string file = "src/queries/" + query.id + ".js";
    if (!blueprint.overwrites && fs::exists(changes.inside(file)) &&
        changes.read(file).find(trim(Blueprint::kMark)) == std::string::npos)
      throw Error(ErrorCode::kNotAllowed,
                  file + " exists, and assay did not write it. Nothing was written.",
                  "Choose another id, or set overwrite in the blueprint.");
    changes.put(file, query.module());
  }
  changes.put(source, with_tab(changes.read(source), source.string(), blueprint.tab));
  for (const json::Value& metric : blueprint.tab.at("metrics").as_array()) {
    const std::string id(json::text_of(metric.at("id")));
    if (std::ranges::count(blueprint.queries, id, &Blueprint::Query::id) == 0 &&
        !fs::exists(changes.inside("src/queries/" + id + ".js")))
      warnings.emplace_back("The tab places " + id +
                            ", which has no query here or in src/queries.");
  }
  if (!blueprint.is_dry_run) changes.apply();
  return {{"dashboard_id", blueprint.dashboard_id},
          {"tab", blueprint.tab.at("name")},
          {"dry_run", blueprint.is_dry_run},
          {"changed", !changes.files.empty()},
          {"actions", changes.actions},
          {"build_check", blueprint.checks_build && !blueprint.is_dry_run
                              ? json::Value(check_build(changes.root(), call.context))
                              : json::Value()},
          {"warnings", std::move(warnings)}};
}

}  // namespace

void add_tools(mcp::Registry& registry, const fs::path& folder, catalog::Finder& finder) {
  registry.add(mcp::make_tool<Arguments>(
      {.name = "discover_dashboard_metrics",
       .title = "Find models for a dashboard tab",
       .toolset = "scaffold",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List the api_ models that a tab of the metrics dashboard could "
                      "show, each with a chart type that suits it.",
       .example = R"({"query": "flights"})"},
      {catalog::query_argument<Arguments>(), A("module", &Arguments::module, "Only this one's."),
       A("quality_tier", &Arguments::quality_tier, "Only this one's."),
       A("limit", &Arguments::limit, "Most models.").between(1, 200)},
      std::bind_front(discover, std::ref(finder))));
  mcp::Tool tool = mcp::make_tool<Arguments>(
      {.name = "scaffold_dashboard_tab",
       .title = "Write a dashboard tab's files",
       .toolset = "scaffold",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kWorkspaceWrite,
       .description = "Write a tab and its queries into the metrics dashboard's project. Try it "
                      "with dry_run first.",
       .example = R"({"blueprint_json": "{\"dashboard_id\": \"flights\", \"tab\": {\"name\": )"
                  R"(\"Delays\", \"order\": 2, \"metrics\": [{\"id\": \"delays\", )"
                  R"(\"grid_row\": \"1\", \"grid_column\": \"1 / span 12\"}]}, \"queries\": )"
                  R"([{\"id\": \"delays\", \"name\": \"Mean delay\", \"query\": \"SELECT )"
                  R"(origin, avg(delay) FROM flights GROUP BY origin\", \"chart_type\": )"
                  R"(\"bar\"}], \"dry_run\": true}"})"},
      {A("blueprint_json", &Arguments::blueprint,
         "JSON: {dashboard_id, tab: {name, order, metrics: [{id, grid_row, grid_column}]}, "
         "queries: [{id, name, query, chart_type}], dry_run, run_build_check, overwrite}.")
           .required()},
      std::bind_front(scaffold, folder, std::cref(finder.warehouse())));
  // Cerebro's callers send it as text.
  tool.handler = [run = std::move(tool.handler), typed = tool.parameters](const json::Object& given,
                                                                          Call& call) {
    return run(mcp::check_arguments("scaffold_dashboard_tab", typed, given), call);
  };
  tool.parameters.front().type = mcp::ValueType::kString;
  registry.add(std::move(tool));
}

}  // namespace assay::scaffold
