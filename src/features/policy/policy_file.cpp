#include "features/policy/policy_file.h"

#include <yaml-cpp/yaml.h>

#include "base/log.h"
#include "base/time.h"

namespace assay::policy {

using watched_files::LoadPass;

PolicyFile::PolicyFile(Options options, std::vector<KnownSource> sources)
    : options_(std::move(options)),
      sources_(std::move(sources)),
      watched_(std::bind_front(&PolicyFile::reload, this), /*refresh_seconds=*/0) {
  try {
    LoadPass pass;
    last_ = read(pass);
  } catch (const Error& error) {
    const std::string setting = options_.find_root ? "" : "ASSAY_POLICY: ";
    throw Error(ErrorCode::kInvalidArgument, setting + error.what(), error.hint());
  }
}

PolicyFile::Version PolicyFile::read(LoadPass& pass) const {
  const std::string file = options_.path;
  const std::string text = pass.read(std::array{watched_files::Location(file)}).text;
  return {.document = std::make_shared<const Document>(
              options_.find_root ? read_policy(options_.find_root(text), file, sources_)
                                 : read_policy_file(text, file, sources_)),
          .loaded_at = unix_milliseconds()};
}

PolicyFile::Version PolicyFile::reload(LoadPass& pass) {
  try {
    Version next = read(pass);
    // What was read of a file that is being written may lack its last rules.
    if (!pass.have_files_changed()) last_ = std::move(next);
  } catch (const std::exception& exception) {
    const std::string fault = as_error(exception).with_hint() + " The last good policy holds.";
    if (std::exchange(last_.fault, fault) != fault) log::warn(fault);
  }
  return last_;
}

}  // namespace assay::policy
