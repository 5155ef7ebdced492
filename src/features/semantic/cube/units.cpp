#include "features/semantic/cube/units.h"

#include "base/text.h"
#include "features/semantic/model.h"

namespace assay::semantic::cube {
namespace {

// Cube's client multiplies a percent by 100, but many models do that in their own SQL. So only a
// formula that shows which it gives has a known scale.
std::string percent_scale(std::string sql) {
  std::erase_if(sql, [](char c) { return contains(std::string_view(" \t\n()"), c); });
  sql = replace_all(replace_all(sql, "100.00", "100"), "100.0", "100");
  const std::size_t slash = sql.find('/');
  if (slash == std::string::npos || slash != sql.rfind('/') || is_digit(sql[slash + 1])) return {};
  const std::size_t hundred = sql.find("100");
  if (hundred == std::string::npos) return "fraction";
  const bool is_whole_number =
      !is_digit(sql[hundred + 3]) &&
      (hundred == 0 || (!is_digit(sql[hundred - 1]) && sql[hundred - 1] != '.'));
  const bool is_factor = (hundred > 0 && sql[hundred - 1] == '*') || sql[hundred + 3] == '*';
  return is_whole_number && is_factor && hundred == sql.rfind("100") ? "%" : "";
}

}  // namespace

std::string read_unit(const Node& member) {
  const Node& meta = member["meta"];
  if (meta.kind == Node::Kind::kMap && meta["unit"]) return unit_named(meta["unit"].scalar);
  const std::string& format = member["format"].scalar;
  if (format.starts_with("percent") || format.ends_with('%'))
    return percent_scale(member["sql"].scalar);
  // The format currency alone does not say which.
  return unit_named(to_upper(member["currency"].scalar));
}

}  // namespace assay::semantic::cube
