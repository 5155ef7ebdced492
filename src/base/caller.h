#pragma once

#include <cstdint>
#include <string>

namespace assay {

// Each role may do all that the ones before it may.
enum class Role : std::uint8_t { kViewer, kAnalyst, kAdmin };

// Who is asking. Stored state belongs to an id.
struct Caller {
  std::string id;
  Role role = Role::kViewer;
  bool authenticated = false;  // Whether a credential was presented.

  // The one lasting identity behind stdio and the command line.
  static Caller local() { return {.id = "local", .role = Role::kAdmin}; }
};

}  // namespace assay
