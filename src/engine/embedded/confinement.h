#pragma once

#include <span>
#include <string>

#include "base/file.h"

namespace assay::engine::embedded {

struct Confinement {
  int landlock_abi = 0;  // 0 when the kernel has no Landlock.
  bool has_seccomp = false;

  bool is_complete() const { return landlock_abi > 0 && has_seccomp; }
  // What it stops, and what it does not.
  std::string describe() const;

  std::string encode() const;
  static Confinement decode(std::string_view payload);
};

// Leaves this process able to read only system libraries and `readable`, to write only in
// `work_folder`, and neither to open a socket nor to start or signal another program, as far as the
// kernel allows. Call it before any thread starts. It cannot be undone.
Confinement confine(std::span<const fs::path> readable, const fs::path& work_folder);

}  // namespace assay::engine::embedded
