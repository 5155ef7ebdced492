#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "base/file.h"

namespace assay {

struct Inode {
  std::uint64_t device = 0;
  std::uint64_t number = 0;

  auto operator<=>(const Inode&) const = default;
};

// Differs whenever a file's content, or a folder's list of entries, has changed.
struct FileStamp {
  Inode inode;
  std::int64_t size = 0;
  std::int64_t changed_nanoseconds = 0;  // ctime, which no program can set back.

  bool operator==(const FileStamp&) const = default;
};

// Follows links. Nothing when the path cannot be reached.
std::optional<FileStamp> stamp_of(const fs::path& path);

// The kernel's file clock ticks coarsely, so a write right after `stamp` could leave it the same.
// This waits out that tick: call it before reading what the stamp is to vouch for.
void wait_until_settled(const FileStamp& stamp);

}  // namespace assay
