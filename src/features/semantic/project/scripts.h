#pragma once

#include "base/json_record.h"
#include "features/semantic/model.h"
#include "features/semantic/project/settings.h"
#include "platform/watched_files/load_pass.h"

namespace assay::semantic::project {

// A project's JavaScript and Jinja, with the variables that they see. Each run is a confined
// process of its own. cube-runtime/src/protocol.ts has the requests and the replies.
class Scripts {
 public:
  Scripts(watched_files::LoadPass& pass, const Settings& settings);

  void add_file(const fs::path& file, std::string_view text) { files_[file.string()] = text; }
  std::string variable(std::string_view name) const;
  // Of all the files so far.
  std::string digest() const;

  // Both throw UNAVAILABLE, with a message that follows "<file> cannot be read:".
  // Adds the files that the scripts require, as they ask for them.
  json::Record load(const json::Object& request, watched_files::LoadPass& pass,
                    const CallContext& context);
  json::Record run(json::Object request, int seconds, const CallContext& context) const;

 private:
  bool may_require(const fs::path& file) const;

  std::vector<fs::path> folders_;
  json::Object files_;
  json::Object variables_;
  json::Array withheld_;
};

// A reply's {file, line, message}.
Error fault_in(const json::Value& fault);

}  // namespace assay::semantic::project
