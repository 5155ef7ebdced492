#pragma once

#include "features/packs/pack.h"

namespace assay::personas {

// The personas and other texts in force: an operator's own, then the packs', then assay's.
class Library {
 public:
  struct Persona {
    std::string role;
    std::string title;
    std::string summary;
    std::string markdown;
    std::string missing_pack;  // The built-in pack that it is from, when that is off.
  };

  // Throws INVALID_ARGUMENT for an operator's text that is faulty.
  Library(const std::vector<fs::path>& persona_folders, const std::vector<packs::Pack>& packs);

  std::vector<std::string> roles() const;
  // Finds a persona by its role, in any letter case. Throws NOT_FOUND with the nearest roles.
  Persona persona(std::string_view role) const;
  // The Markdown at `path`, with each {{include:path}} filled in.
  std::string text(const std::string& path) const;

 private:
  std::vector<TextFolder> folders_;
};

}  // namespace assay::personas
