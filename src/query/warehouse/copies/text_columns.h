#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace assay::warehouse {

// A column that a copy holds as text, because the copy's engine lacks its type. As text, the
// interval P9D would sort after P10D, so SQL may use the column only where text gives the same
// answer.
struct TextColumn {
  // Each use allows those before it. Users' stores hold these numbers.
  enum class Use : std::uint8_t {
    kShow,   // Select it, count it, test it for NULL, or convert it.
    kGroup,  // Group by it: each value has one spelling.
    kMatch,  // Test it for equality with a string.
    kSort,   // Sort it, and compare it with a date in ISO form.
    kAny,
  };

  // With the uses that the type's name shows to be safe.
  static TextColumn of_type(std::string name, std::string type);
  // What to tell whoever makes or reads the copy.
  std::string caveat() const;

  std::string name;
  std::string type;  // At the source.
  Use allowed = Use::kShow;
};
using TextColumns = std::vector<TextColumn>;

// As a scratch table's history keeps them, under "text_columns".
json::Array encode_text_columns(const TextColumns& columns);
TextColumns text_columns_in(const json::Value& history);

// Throws INVALID_SQL if `select` uses one of `columns` in a way that the column does not allow.
// Returns `columns`, and each alias under which the statement passes one on.
TextColumns check_text_columns(std::string_view select, TextColumns columns);

}  // namespace assay::warehouse
