#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/config/resolve.h"
#include "base/config/section.h"
#include "server/http/routes/routes.h"
#include "toolkit/findings.h"
#include "toolkit/scheduler.h"
#include "toolkit/services.h"

namespace assay::toolkit {

// The resolved configuration, for a module to check and to adjust.
struct Resolved {
  Settings& settings;
  std::span<const config::Layer> layers;
  std::vector<std::string>& warnings;
};

// The HTTP server's routes, and what a new route may use.
struct Routes {
  std::vector<http::Route>& list;
  auth::Authenticator& authenticator;
  http::RequestGate& gate;
  telemetry::Metrics& metrics;
};

// The reply of system_status, as the modules fill it in.
struct Status {
  json::Object fields;
  std::vector<std::string> problems;
};

// One feature, with all that it adds to assay. It overrides only what it needs. Its constructor
// takes the modules that it uses, and does nothing else. The functions are called in the order in
// which they stand here, and each on the modules in the order of app/modules.cpp.
//
// A profile may not offer a module. Then add_tools(), instructions() and scheduled_jobs() are not
// called, and the others still are. So make in open() whatever those others need.
class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  // Its settings, each writing to a member of this module.
  virtual config::Settings settings() { return {}; }
  // Its keys of the YAML file that hold a structure.
  virtual config::Sections sections() { return {}; }
  // Settings whose names only the layers can tell, such as ASSAY_RPC_URL_<CHAIN>.
  virtual config::Settings named_settings(std::span<const config::Layer> /*layers*/) { return {}; }
  // Rewrites another server's variables that an alias cannot stand for.
  virtual void translate(config::Layer& /*layer*/) const {}
  // Defaults that it gives other settings, in view of those that are set. The first layer wins.
  virtual std::vector<config::Layer> defaults(const config::Resolution& /*resolution*/) {
    return {};
  }
  // Throws INVALID_ARGUMENT for settings that do not go together.
  virtual void check_settings(const Resolved& /*resolved*/) {}

  // Changes what the sources show or permit. This alone runs from the last module to the first, so
  // that the catalog's filter of private models sees what every other module adds.
  virtual void wrap_sources(std::vector<warehouse::Source>& /*sources*/,
                            const Storage& /*storage*/) {}
  // Makes its objects. Start-up waits for this, so it connects to nothing and loads nothing large.
  virtual void open() {}

  // Adds to another feature's tool, such as an argument. It sees each tool as that is added.
  virtual void extend_tool(mcp::Tool& /*tool*/) {}
  // Why its tools are off, as a hint to whoever calls one. Empty when they are on.
  virtual std::string off_reason() const { return {}; }
  // Adds its tools, prompts, resources and pages. It is called when they are off too, so that the
  // reference and the hint know their names.
  virtual void add_tools(mcp::Registry& /*registry*/) {}
  // What it adds to the instructions that a model gets on connecting.
  virtual std::string_view instructions() const { return {}; }
  // Not called while it is off.
  virtual void add_routes(const Routes& /*routes*/) {}

  // A server has started. This may begin to load in the background.
  virtual void start() {}
  virtual std::vector<ScheduledJob> scheduled_jobs() { return {}; }

  // Its part of system_status. Any number of threads may call it.
  virtual void add_status(Status& /*status*/, const CallContext& /*context*/) {}
  // Its checks for `assay doctor`. It is called when the module is off too.
  virtual void diagnose(Findings& /*findings*/) {}

  // Waits for its background work, before `assay call` exits.
  virtual void finish() {}

  // Called once, before open().
  void attach(const Services& services) { services_ = &services; }

 protected:
  // From open() on.
  const Services& services() const { return *services_; }

 private:
  const Services* services_ = nullptr;
};

// Owns the modules, in the order of their adding.
class Modules {
 public:
  template <class Feature, class... Used>
  Feature& add(Used&... used) {
    auto module = std::make_unique<Feature>(used...);
    Feature& added = *module;
    modules_.push_back(std::move(module));
    return added;
  }

  // The modules of that class.
  template <class Feature = Module>
  std::vector<Feature*> all() const {
    std::vector<Feature*> found;
    for (const auto& module : modules_) {
      if (auto* feature = dynamic_cast<Feature*>(module.get())) found.push_back(feature);
    }
    return found;
  }

  // For a command of the command line that belongs to one feature.
  template <class Feature>
  Feature& get() const {
    return *all<Feature>().at(0);
  }

 private:
  std::vector<std::unique_ptr<Module>> modules_;
};

}  // namespace assay::toolkit
