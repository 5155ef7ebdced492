#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace assay {

// The text of a file in content/, which is built into the program.
std::string_view content(std::string_view path);

// A folder of small text files, built in or read from disk. Copies share them.
class TextFolder {
 public:
  static constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20U;
  static constexpr std::size_t kMaxFiles = 1000;

  // `folder` is one of the source tree's, such as "content". Empty when there is none.
  static TextFolder built_in(const std::string& folder);
  // The Markdown and YAML files of `folder`, each under `prefix`. Throws INVALID_ARGUMENT.
  static TextFolder read(const fs::path& folder, const std::string& prefix = {});

  const std::string& origin() const { return origin_; }
  std::optional<std::string_view> find(const std::string& path) const;
  // What lies between `prefix` and `suffix`, in each path that has both.
  std::vector<std::string> names(std::string_view prefix, std::string_view suffix) const;

 private:
  std::string origin_;
  std::map<std::string, std::string_view> files_;
  std::vector<std::shared_ptr<const std::string>> read_;
};

std::vector<std::string> built_in_packs();

}  // namespace assay
