#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace assay::sql {

// Replacements of parts of a text, which are all made at once. Of two that overlap, only the one
// that starts first is made. SQL that comes of this must still pass the guard.
class Edits {
 public:
  // `text` must outlive this.
  explicit Edits(std::string_view text) : text_(text) {}

  // `part` must point into the text, as a token's text or a table's use does.
  void replace(std::string_view part, std::string replacement);
  // The text with the replacements so far.
  std::string apply() const;

 private:
  std::string_view text_;
  // The length and the replacement of each part, by its offset.
  std::map<std::size_t, std::pair<std::size_t, std::string>> changes_;
};

}  // namespace assay::sql
