#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace assay::files {

// Keeps files between processes, in a folder that any number of them share. Each process reads its
// own hard links, so nothing that it uses can be taken away. A cache that is damaged or cannot be
// written only misses. Thread-safe.
class CopyCache {
 public:
  struct File {
    fs::path path;
    std::string checksum;
  };
  struct Entry {
    std::string summary;
    std::vector<File> files;
  };
  struct Key {
    std::string slot;     // A file name. A slot holds one entry.
    std::string version;  // An entry that was kept with another is not found.
  };

  // Beyond `max_bytes`, the entries that were used longest ago go.
  CopyCache(fs::path folder, std::uint64_t max_bytes)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  bool is_on() const { return max_bytes_ > 0; }
  bool has(const Key& key) const { return read_index(key).has_value(); }
  // The entry, with its files linked to new names that start with `stem`. The caller removes them.
  std::optional<Entry> fetch(const Key& key, const fs::path& stem);
  // The files must never change again.
  void keep(const Key& key, const Entry& entry);

 private:
  std::optional<Entry> read_index(const Key& key) const;
  bool is_intact(const File& file);
  void trust(const File& file);
  void evict() const;

  fs::path folder_;
  std::uint64_t max_bytes_;
  std::mutex mutex_;
  // By checksum, when each file that this process wrote or checked was last written.
  std::map<std::string, fs::file_time_type> trusted_;
};

}  // namespace assay::files
