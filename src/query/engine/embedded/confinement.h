#pragma once

#include <span>
#include <string>

#include <cstdint>
#include <vector>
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

struct Grants {
  std::vector<fs::path> readable;  // Beside system libraries.
  std::vector<fs::path> writable;
  std::vector<std::uint16_t> ports;  // To connect to. With none, it can open no socket.
};

// Leaves this process only what is granted, and unable to start or signal another program, as far
// as the kernel allows. Call it before any thread starts. It cannot be undone.
Confinement confine(const Grants& grants);

}  // namespace assay::engine::embedded
