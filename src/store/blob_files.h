#pragma once

#include <optional>

#include "base/file.h"

namespace assay::store {

// Blobs as the files below one folder. Readers see each whole or not at all.
class BlobFiles {
 public:
  explicit BlobFiles(fs::path folder) : folder_(std::move(folder)) {}

  // Throws INTERNAL for a key that could lead elsewhere.
  fs::path path_of(std::string_view key) const;

  // `fill` writes to the descriptor that it is given.
  void write(std::string_view key, const std::function<void(int)>& fill) const;
  // Moves `file` here, durably.
  void adopt(std::string_view key, const fs::path& file) const;
  std::optional<std::string> read(std::string_view key) const;
  void remove(std::string_view key) const;

 private:
  fs::path folder_;
};

}  // namespace assay::store
