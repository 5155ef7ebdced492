#include "features/reports/page/caveats.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::reports {
namespace {

bool advises_a_call(std::string_view sentence) {
  return std::ranges::any_of(
      std::array{", call ", "describe_table", "system_status", "refresh_cube",
                 "create_scratch_table", "set_table_options"},
      [&](const char* words) { return sentence.find(words) != std::string_view::npos; });
}

// A warning states its fact first, and its advice after that.
std::string_view without_advice(std::string_view warning) {
  for (std::size_t end = warning.find(". "); end != std::string_view::npos;) {
    const std::size_t next = warning.find(". ", end + 2);
    if (advises_a_call(warning.substr(end, next - end))) return warning.substr(0, end + 1);
    end = next;
  }
  return warning;
}

}  // namespace

std::vector<std::string> caveats_of(const ResultTable& table) {
  std::vector<std::string> caveats;
  for (const std::string& warning : table.receipt().warnings) {
    if (!warning.starts_with("The query has more than"))
      caveats.emplace_back(without_advice(warning));
  }
  return caveats;
}

void add_caveats(const Tables& tables, std::vector<std::string>& limitations) {
  for (const auto& [id, table] : tables.all()) {
    const warehouse::Receipt& receipt = table.receipt();
    std::vector<std::string> caveats = caveats_of(table);
    if (receipt.truncated)
      caveats.push_back(fmt::format(
          "A result{} was cut short at {} rows, so it is not its query's whole answer.",
          receipt.tables.empty() ? "" : " from " + join(receipt.tables, ", "), table.size()));
    for (std::string& caveat : caveats) {
      if (!contains(limitations, caveat)) limitations.push_back(std::move(caveat));
    }
  }
}

}  // namespace assay::reports
