#include <mutex>

#include "base/hash.h"
#include "base/json_record.h"
#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "features/personas/tools/tools.h"
#include "platform/store/versioned_json_store.h"

namespace assay::personas {
namespace {

// The tools that each caller has had listed. Over HTTP there is no session to end that, so it
// lapses.
class Loaded {
 public:
  explicit Loaded(store::Store* shared) {
    if (shared != nullptr) kept_.emplace(*shared, "listing");
  }

  std::vector<std::string> of(const Caller& caller) {
    if (!kept_) {
      const std::scoped_lock lock(mutex_);
      return here_;
    }
    try {
      const auto found = kept_->find(id_for(caller), caller);
      if (found) return current(found->body);
    } catch (const Error& error) {
      // Without the store, system_status must still be listed.
      log::debug(error.what());
    }
    return {};
  }

  void add(const Caller& caller, const std::vector<std::string>& names) {
    const auto with_names = [&](std::vector<std::string> all) {
      for (const std::string& name : names) {
        if (!contains(all, name)) all.push_back(name);
      }
      return all;
    };
    const std::scoped_lock lock(mutex_);
    if (!kept_) {
      here_ = with_names(here_);
      return;
    }
    const auto edit = [&](const json::Record& stored) {
      return json::Object{{"names", json::strings(with_names(current(stored)))},
                          {"at", unix_milliseconds()}};
    };
    if (!kept_->change(id_for(caller), caller, edit))
      kept_->create(id_for(caller), edit(json::Record(nullptr)), caller);
  }

 private:
  static std::string id_for(const Caller& caller) {
    return "tools_" + sha256(caller.id + "\n" + caller.label);
  }

  static std::vector<std::string> current(const json::Record& stored) {
    constexpr std::int64_t kKeptMilliseconds = std::int64_t{8} * 3600 * 1000;
    return unix_milliseconds() - stored.integer("at") < kKeptMilliseconds
               ? stored.texts("names")
               : std::vector<std::string>();
  }

  std::optional<store::VersionedJsonStore> kept_;
  std::mutex mutex_;
  std::vector<std::string> here_;
};

struct Arguments {
  std::vector<std::string> names;
};

json::Object load(const mcp::Registry& registry, Loaded& loaded, const Arguments& given,
                  mcp::Call& call) {
  const std::vector<const mcp::Tool*> tools = registry.tools_for(call.caller);
  std::vector<std::string> unhidden;
  std::vector<std::string> listed;
  std::vector<std::string> unknown;
  for (const std::string& name : given.names) {
    const bool is_tool = registry.find_tool(name) != nullptr;
    bool is_known = false;
    for (const mcp::Tool* tool : tools) {
      if (name != (is_tool ? tool->info.name : tool->info.toolset) ||
          tool->info.risk == mcp::Risk::kAppOnly)
        continue;
      is_known = true;
      auto& list = registry.is_listed(*tool) ? listed : unhidden;
      if (!contains(list, tool->info.name)) list.push_back(tool->info.name);
    }
    if (!is_known) unknown.push_back(abbreviate(name));
  }
  std::vector<std::string> shown = unhidden;
  // A host lets an app call only the tools that are listed.
  if (std::ranges::any_of(unhidden, [&](const std::string& name) {
        return !registry.find_tool(name)->info.app_uri.empty();
      })) {
    for (const mcp::Tool* tool : tools) {
      if (tool->info.risk == mcp::Risk::kAppOnly) shown.push_back(tool->info.name);
    }
  }
  call.changes_listing = !shown.empty();
  if (call.changes_listing) loaded.add(call.caller, shown);
  std::string note = "If your host does not show them, call_tool runs any tool by name.";
  if (!unknown.empty()) note += " " + registry.hint_for_unknown(unknown.front(), call.caller);
  return {{"unhidden", json::strings(unhidden)},
          {"unknown", json::strings(unknown)},
          {"already_core", json::strings(listed)},
          {"list_changed_emitted", false},
          {"note", note}};
}

}  // namespace

void add_loading_tool(mcp::Registry& registry, store::Store* shared) {
  const auto loaded = std::make_shared<Loaded>(shared);
  registry.list_also([loaded](const Caller& caller) { return loaded->of(caller); });
  registry.add(mcp::make_tool<Arguments>(
      {.name = "load_tools",
       .title = "List more tools",
       .toolset = "server",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Add tools that are not listed to your host's list of tools.",
       .example = R"({"names": ["export_query"]})"},
      {mcp::Argument<Arguments>("names", &Arguments::names, "Tools, or whole toolsets.")
           .required()},
      [&registry, loaded](const Arguments& given, mcp::Call& call) {
        return load(registry, *loaded, given, call);
      }));
}

}  // namespace assay::personas
