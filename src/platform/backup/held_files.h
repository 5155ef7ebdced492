#pragma once

#include <map>

#include "base/file.h"
#include "base/work_folder.h"

namespace assay::backup {

// Keeps blobs readable after a server has removed or replaced them. It holds them open: a hard link
// would change a file's ctime, and so fail each query that is reading it.
class HeldFiles {
 public:
  // Blobs beyond this process's limit of open files are copied to `overflow`.
  HeldFiles(fs::path folder, WorkFolder& overflow);

  // Holds each blob that is there now, in place of an earlier one of its key.
  void hold();
  // In the order of the keys.
  void for_each(const std::function<void(const std::string& key, const fs::path&)>& visit) const;

 private:
  struct Held {
    std::pair<std::uint64_t, std::int64_t> version;  // Its inode, and when it was written.
    Descriptor descriptor;
    fs::path path;
  };

  fs::path folder_;
  WorkFolder& overflow_;
  std::size_t most_open_;
  std::map<std::string, Held> held_;
};

}  // namespace assay::backup
