#include "features/semantic/layer/layer.h"

#include "base/hash.h"
#include "base/text.h"
#include "features/semantic/dbt/dbt.h"
#include "features/semantic/layer/privacy.h"
#include "features/semantic/project/load.h"
#include "features/semantic/project/project.h"
#include "features/semantic/registry/registry.h"
#include "platform/watched_files/json_cursor.h"
#include "query/policy/enforcer.h"
#include "query/warehouse/warehouse.h"

namespace assay::semantic {
namespace {

using watched_files::JsonCursor;
using watched_files::LoadPass;
using watched_files::Location;

// The JSON file that `path` is, or that a folder such as dbt's target holds.
std::optional<fs::path> json_file_at(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored))
    return is_one_of(to_lower(path.extension().string()), {".yml", ".yaml"}) ? std::nullopt
                                                                             : std::optional(path);
  for (const char* name :
       {"semantic_registry.json", "semantic_registry.json.gz", "semantic_manifest.json",
        "semantic_manifest.json.gz", "target/semantic_manifest.json"}) {
    if (fs::exists(path / name, ignored)) return path / name;
  }
  return std::nullopt;
}

Model load_json(watched_files::Artifact file, const std::string& source) {
  bool is_manifest = false;
  bool is_registry = false;
  JsonCursor::read(file, [&](JsonCursor root) {
    root.members([&](std::string_view key, JsonCursor value) {
      is_manifest |= key == "semantic_models" && value.is_array();
      is_registry |= key == "models" && value.is_object();
    });
  });
  if (!is_manifest && !is_registry) {
    throw file.fault("it is neither a semantic manifest nor a semantic registry",
                     "dbt writes semantic_manifest.json beside manifest.json.");
  }
  const std::string hash = sha256(file.text);
  Model model = is_manifest ? dbt::load(std::move(file)) : registry::load(std::move(file));
  model.hash = hash;
  for (auto* tables : {&model.tables, &model.spines}) {
    for (Table& table : *tables) table.source = source;
  }
  return model;
}

// Throws the faults that an edit has added, so that the model from before it stays in service.
class FaultHistory {
 public:
  Model admit(Model model) {
    std::map<std::string, std::size_t> now;
    std::vector<std::string> added;
    for (const ModelFault& fault : model.faults) {
      // An edit elsewhere changes a fault's line.
      std::string gist = fault.error.what();
      std::erase_if(gist, is_digit);
      const std::size_t count = ++now[gist];
      if (known_ && count > (*known_)[gist]) added.push_back(fault.error.with_hint());
      if (added.size() == kMostTold) break;
    }
    if (!added.empty()) throw Error(ErrorCode::kUnavailable, join(added, " "));
    known_ = std::move(now);
    return model;
  }

 private:
  static constexpr std::size_t kMostTold = 3;

  std::optional<std::map<std::string, std::size_t>> known_;
};

std::vector<Location> beside(const Location& file, const std::string& name) {
  // A query string is most likely a signature, which holds for one file.
  if (file.url() && !file.url()->query.empty()) return {};
  return {file.sibling(name), file.sibling(name + ".gz")};
}

}  // namespace

std::pair<const Loaded*, const Member*> Models::find(std::string_view name) const {
  for (const auto& loaded : all) {
    const Member* member = loaded->model.member(name);
    if (member != nullptr && member->is_public && loaded->model.topic_of(*member).is_public)
      return {loaded.get(), member};
  }
  return {};
}

Layer::Layer(Options options) : options_(std::move(options)) {
  project::Settings cubes = options_.cube;
  for (const fs::path& path : options_.paths) {
    if (const auto file = json_file_at(path)) {
      add_file(Location(file->string()), options_.sources[path]);
    } else {
      cubes.paths.push_back(path);
    }
  }
  if (!options_.registry.empty()) {
    const Location given(options_.registry);
    add_file(given.is_folder() ? given.child("semantic_registry.json") : given, "");
  }
  if (cubes.paths.empty()) return;
  cubes.sources = options_.sources;
  project_ = std::make_unique<project::Project>(std::move(cubes), options_.refresh_seconds);
  slots_.emplace_front(
      [this, history = std::make_shared<FaultHistory>()](LoadPass& pass) {
        Model model = project::load(pass, project_->settings(), {.is_outline = true}, {});
        // An earlier model would lack the rules that this edit adds.
        if (!model.caller_view) model = history->admit(std::move(model));
        return Loaded(std::move(model), options_.source);
      },
      options_.refresh_seconds);
}

Layer::~Layer() = default;

void Layer::add_file(const Location& file, const std::string& source) {
  const double refresh = options_.refresh_seconds;
  Slot& slot = slots_.emplace_back(
      [this, file, source](LoadPass& pass) {
        return Loaded(load_json(pass.read({&file, 1}), source), options_.source);
      },
      refresh);
  slot.file = file;
  slot.digests.emplace(
      [this, file](LoadPass& pass) {
        const auto digest = [&](const std::string& name) {
          const auto found =
              pass.find(options_.dbt_artifact ? options_.dbt_artifact(name) : beside(file, name));
          return found ? sha256(found->text) : "";
        };
        Digests both;
        both.manifest = digest("manifest.json");
        both.catalog = digest("catalog.json");
        return both;
      },
      refresh);
  slot.pages.emplace(
      [this, file](LoadPass& pass) {
        return DocsIndex(pass, options_.docs_index.empty()
                                   ? beside(file, "semantic_docs_index.json")
                                   : std::vector{Location(options_.docs_index)});
      },
      refresh);
}

void Layer::start() {
  if (project_) project_->configuration().start();
  for (Slot& slot : slots_) slot.loaded.start();
}

void Layer::expire() {
  if (project_) project_->configuration().expire();
  for (Slot& slot : slots_) {
    slot.loaded.expire();
    if (slot.digests) slot.digests->expire();
    if (slot.pages) slot.pages->expire();
  }
}

std::shared_ptr<const Loaded> Layer::shown(Slot& slot, std::shared_ptr<const Loaded> whole,
                                           const CallContext& context) {
  auto hidden = options_.private_tables ? options_.private_tables(context) : nullptr;
  if (!hidden || hidden->empty()) return whole;
  const std::scoped_lock lock(privacy_mutex_);
  if (slot.whole != whole || (slot.hidden != hidden && slot.hidden->encode() != hidden->encode()))
    slot.shown = std::make_shared<const Loaded>(without_private_tables(whole->model, *hidden),
                                                options_.source);
  slot.whole = std::move(whole);
  slot.hidden = std::move(hidden);
  return slot.shown;
}

std::shared_ptr<const Loaded> Layer::narrowed(Slot& slot, std::shared_ptr<const Loaded> whole,
                                              const CallContext& context) const {
  if (options_.warehouse == nullptr) return whole;
  const warehouse::Source& own = options_.warehouse->source(options_.source);
  const auto access = own.policy ? own.policy->access(context) : nullptr;
  if (!access || access->rules().empty()) return whole;
  if (const auto known = slot.narrowed.find(access->key()); known && known->first == whole)
    return known->second;
  const auto view_of = [&](const Table& table) {
    const warehouse::Source* named = options_.warehouse->find_source(table.source);
    const warehouse::Source& source = named == nullptr ? own : *named;
    sql::TableName name = table.relation;
    if (name.database.empty() && access->restricts(source.name))
      name.database = source.engine->default_database(options_.warehouse->timed(context));
    return access->view(source.name, name);
  };
  auto left =
      std::make_shared<const Loaded>(without_denied(whole->model, view_of), options_.source);
  slot.narrowed.keep(access->key(), {std::move(whole), left});
  return left;
}

std::shared_ptr<const Loaded> Layer::cube_outline(const CallContext& context) {
  return project_ ? slots_.front().loaded.if_loaded(context) : nullptr;
}

std::shared_ptr<const Loaded> Layer::cubes_for(std::shared_ptr<const Loaded> outline,
                                               const CallContext& context) {
  if (!outline->model.caller_view) return outline;
  const Identity identity = project_->identify(context);
  const std::string key = identity.key();
  if (const auto known = callers_cubes_.find(key); known && known->first == outline)
    return known->second;
  LoadPass pass(context);
  auto own = std::make_shared<const Loaded>(
      project::load(pass, project_->settings(), identity, context), options_.source);
  if (own->model.lacks_scripts && !outline->model.lacks_scripts) return own;
  callers_cubes_.keep(key, {std::move(outline), own});
  return own;
}

std::shared_ptr<const Loaded> Layer::callers_cubes(std::shared_ptr<const Loaded> outline,
                                                   std::vector<std::string>& problems,
                                                   const CallContext& context) {
  for (const Error& obstacle : project_->obstacles(outline ? &outline->model : nullptr, context))
    problems.push_back(obstacle.with_hint());
  try {
    return outline ? cubes_for(std::move(outline), context) : nullptr;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled || error.code() == ErrorCode::kTimeout) throw;
    problems.push_back(error.with_hint());
    return nullptr;
  }
}

Models Layer::current(const CallContext& context) {
  Models models;
  for (Slot& slot : slots_) {
    auto loaded = slot.loaded.if_loaded(context);
    std::ranges::move(slot.loaded.problems(context), std::back_inserter(models.problems));
    if (!slot.file) loaded = callers_cubes(std::move(loaded), models.problems, context);
    if (loaded)
      models.all.push_back(narrowed(slot, shown(slot, std::move(loaded), context), context));
  }
  const std::scoped_lock lock(served_mutex_);
  served_.hash.clear();
  for (const auto& loaded : models.all)
    served_.hash += (served_.hash.empty() ? "" : ",") + loaded->model.hash;
  return models;
}

Layer::Version Layer::last_served() {
  const std::scoped_lock lock(served_mutex_);
  return served_;
}

Models Layer::required(const CallContext& context) {
  Models models = current(context);
  if (!models.all.empty()) return models;
  throw Error(ErrorCode::kUnavailable, "semantic_unavailable: " + join(models.problems, " "),
              "It is read again when it changes.");
}

Layer::Slot* Layer::slot_of(const Model& model) {
  const auto found = std::ranges::find_if(
      slots_, [&](const Slot& slot) { return slot.file && slot.file->describe() == model.origin; });
  return found == slots_.end() || model.format != Model::Format::kRegistry ? nullptr : &*found;
}

Digests Layer::digests(const Model& model, const CallContext& context) {
  Slot* slot = slot_of(model);
  const auto found = slot == nullptr ? nullptr : slot->digests->if_loaded(context);
  if (!found) return {};
  const std::scoped_lock lock(served_mutex_);
  return served_.digests = *found;
}

std::string Layer::stale_reason(const Model& model, const CallContext& context) {
  const Digests actual = digests(model, context);
  const auto differ = [](const std::string& a, const std::string& b) {
    return !a.empty() && !b.empty() && !equals_ignoring_case(a, b);
  };
  if (differ(model.manifest_hash, actual.manifest)) return "manifest_hash_mismatch";
  return differ(model.catalog_hash, actual.catalog) ? "catalog_hash_mismatch" : "";
}

json::Value Layer::docs_page(const Model& model, std::string_view type, std::string_view name,
                             const CallContext& context) {
  Slot* slot = slot_of(model);
  const auto pages = slot == nullptr ? nullptr : slot->pages->if_loaded(context);
  return pages ? pages->page(type, name, context) : nullptr;
}

}  // namespace assay::semantic
