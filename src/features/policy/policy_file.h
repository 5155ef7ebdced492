#pragma once

#include <functional>
#include <memory>

#include "features/policy/reader.h"
#include "platform/watched_files/watched.h"

namespace assay::policy {

// A policy's file, kept up to date. A version with a fault leaves the last good one in force.
// Thread-safe.
class PolicyFile {
 public:
  struct Options {
    fs::path path;
    // Finds the policy in the text of a file that holds more. Empty when it holds nothing else.
    std::function<YAML::Node(const std::string& text)> find_root;
  };

  struct Version {
    std::shared_ptr<const Document> document;
    std::int64_t loaded_at = 0;  // Unix milliseconds.
    std::string fault;           // Of the file as it is now, if that is not this version.
  };

  // Reads the file. Throws INVALID_ARGUMENT.
  PolicyFile(Options options, std::vector<KnownSource> sources);

  const fs::path& path() const { return options_.path; }
  // It waits for a file that has changed.
  std::shared_ptr<const Version> current(const CallContext& context) {
    return watched_.current(context);
  }

 private:
  Version read(watched_files::LoadPass& pass) const;
  Version reload(watched_files::LoadPass& pass);

  Options options_;
  std::vector<KnownSource> sources_;
  Version last_;  // After the constructor, only reload() uses it.
  watched_files::Watched<Version> watched_;
};

}  // namespace assay::policy
