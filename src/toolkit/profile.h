#pragma once

#include <optional>

#include "server/mcp/server.h"
#include "toolkit/module.h"

namespace assay::toolkit {

// How assay presents itself. This class is assay's own profile, and each folder of compat/ derives
// that of a server which assay replaces. A profile that ASSAY_PROFILE does not name only declares,
// translates and checks settings.
class Profile : public Module {
 public:
  virtual std::string_view name() const { return "assay"; }

  // Sets what this profile does differently. Throws INVALID_ARGUMENT for what it cannot serve.
  virtual void adjust(const Resolved& /*resolved*/) {}

  // Whether clients get that module's tools and scheduled jobs.
  virtual bool offers(const Module& /*module*/) const { return true; }
  // `own` is the name and the instructions that assay would give.
  virtual mcp::Identity identity(mcp::Identity own) const { return own; }

  // The source that /health asks: empty for the default one. Nothing when none is enabled.
  virtual std::optional<std::string> probed_source() const { return ""; }
  // The body of /health. `cause` is empty when all is well.
  virtual http::Reply health(int status, const std::string& cause) const;
  virtual std::unique_ptr<telemetry::Metrics> make_metrics(
      std::span<const std::string> sources) const;

 protected:
  // For defaults(): values by the names of their settings.
  static std::vector<config::Layer> layer_of(std::map<std::string, config::Layer::Value> values);
  static json::Object health_fields(const std::string& cause);
};

}  // namespace assay::toolkit
