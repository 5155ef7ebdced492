#pragma once

#include "features/semantic/cube/yaml.h"
#include "features/semantic/project/caller_view.h"

namespace assay::semantic::project {

// Reads each access_policy as it bears on one caller.
class PolicyReader {
 public:
  explicit PolicyReader(const Identity& identity) : identity_(identity) {}

  // Takes the policy out of a cube or a view. One that cannot be mapped disables that.
  void take_from(cube::Node& definition);
  bool empty() const { return !has_policies_; }

  // Gives each cube and view its own policies and those that it inherits. Lists the members that
  // they name in vain among the model's faults.
  void finish(Model& model, CallerView& view) const;

 private:
  struct Declared {
    std::string parent;
    bool has_policy = false;
    std::vector<Grant> grants;
    std::vector<std::pair<std::string, Place>> names;  // Of all the members that it names.
  };

  void read_policy(const cube::Node& policy, Declared& declared);
  bool is_for_caller(const cube::Node& policy) const;
  // Each of these gives nothing if the caller lacks a value.
  std::optional<json::Array> read_filters(const cube::Node& list, Declared& declared) const;
  std::optional<json::Array> read_values(const cube::Node& values) const;

  const Identity& identity_;
  std::map<std::string, Declared, std::less<>> declared_;
  std::vector<std::string> lacks_;
  bool has_policies_ = false;
};

}  // namespace assay::semantic::project
