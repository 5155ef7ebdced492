#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/json.h"
#include "platform/search/index.h"
#include "platform/watched_files/load_pass.h"

namespace assay::catalog {

struct Lesson {
  std::string id;
  std::string title;
  std::string status;
  std::string scope;
  std::string symptom;
  std::string last_verified;
  std::string body;
};

// What a team has learnt of its models, in the form of Cerebro's agent_context.json, version 1
// or 2.
struct Lessons {
  // Throws UNAVAILABLE.
  static Lessons read(watched_files::Artifact artifact);

  // Whether the model's contract names the lesson, or the lesson's text the model.
  bool concerns(const Lesson& lesson, const std::string& model) const;

  std::vector<Lesson> lessons;
  search::Index index;
  std::map<std::string, json::Value> models;  // Each with its `contract`.
};

}  // namespace assay::catalog
