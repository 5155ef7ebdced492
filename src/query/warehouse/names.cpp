#include "query/warehouse/names.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "query/sql/names.h"

namespace assay::warehouse {

void check_label(std::string_view argument, const std::string& name) {
  constexpr std::size_t kMaxBytes = 128;
  if (!name.empty() && name.size() <= kMaxBytes &&
      std::ranges::all_of(name, [](char c) { return is_word_char(c) || c == '-'; }))
    return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} must be 1 to {} letters, digits, _ or -.", argument, kMaxBytes),
              "Write it like weekly_revenue.");
}

void check_table_name(std::string_view argument, const std::string& name) {
  // PostgreSQL cuts a longer name, and folds capitals.
  constexpr std::size_t kMaxBytes = 63;
  if (name.size() <= kMaxBytes && sql::is_plain_name(name) && name == to_lower(name)) return;
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("{} must be 1 to {} lower-case letters, digits or _, and not start with a digit.",
                  argument, kMaxBytes),
      "Write it like top_customers.");
}

}  // namespace assay::warehouse
