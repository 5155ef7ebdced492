#pragma once

#include <optional>
#include <vector>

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
  // The SHA-256 of a file that is to be adopted.
  static std::string digest_of(const fs::path& file);
  std::optional<std::string> read(std::string_view key) const;
  // Each blob's key and file, without the drafts. A folder that is not there has none.
  std::vector<std::pair<std::string, fs::path>> list() const;
  void remove(std::string_view key) const;

 private:
  fs::path folder_;
};

// Gives `draft` the name `file`, durably. False when that is taken. The draft may keep its own too.
bool move_unless_taken(const fs::path& draft, const fs::path& file);

}  // namespace assay::store
