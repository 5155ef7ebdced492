#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/text.h"

namespace assay::sql {

// A token of SQL in any dialect.
struct Token {
  enum class Kind : std::uint8_t { kWord, kQuotedName, kOther };

  // Whether the token is that sign, or that bare word in any letter case.
  bool is(std::string_view spelling) const { return equals_ignoring_case(text, spelling); }
  bool is_any(std::initializer_list<std::string_view> spellings) const {
    return std::ranges::any_of(spellings, [this](std::string_view each) { return is(each); });
  }
  bool is_name() const { return kind != Kind::kOther; }

  Kind kind = Kind::kOther;
  std::string_view text;  // Points into the SQL.
  std::string name;       // A word or a quoted name, as the engine reads it.
  int depth = 0;          // How many brackets are around the token. SqlText sets it.
};

}  // namespace assay::sql
