#include "features/semantic/layer/quick_plans.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/cube.h"
#include "query/sql/builder/renderer.h"

namespace assay::semantic {
namespace {

// The size only chooses between plans, so it is not worth a long wait.
constexpr double kSecondsForSize = 1;

// The table that a cube names, or all of whose rows its SELECT reads. Otherwise it has no name.
sql::TableName stored_table(const Table& table) {
  if (!table.is_select) return table.relation;
  std::string text = table.sql.text;
  std::ranges::replace_if(text, is_space, ' ');
  std::vector<std::string> words = split(text, ' ');
  std::erase(words, "");
  const auto is_keyword = [](const std::string& word) {
    return is_one_of(to_lower(word), {"from", "distinct"});
  };
  const bool is_whole = words.size() > 2 && !contains(text, '(') &&
                        std::ranges::find_if(words, is_keyword) == words.end() - 2;
  return is_whole ? relation_named(words.back()) : sql::TableName();
}

}  // namespace

QuickPlans::Rows QuickPlans::rows_of(const Table& table, const warehouse::Source& source,
                                     const CallContext& context) const {
  const sql::TableName named = stored_table(table);
  if (named.table.empty()) return std::nullopt;
  // A policy may hide a table's size from some callers.
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}\n{}", source.name, named.database, named.table,
                  context.account_key(), context.caller() == nullptr ? "" : context.caller()->id);
  return sizes_.get(key, [&]() -> Rows {
    try {
      const CallContext brief = context.with_timeout(kSecondsForSize);
      const sql::TableName found = source.table(named.database, named.table, brief);
      const auto summaries = source.engine->summarize(found.database, {&found.table, 1}, brief);
      return summaries.empty() ? std::nullopt : summaries.front().rows;
    } catch (const Error&) {
      context.check();
      return std::nullopt;
    }
  });
}

std::optional<Plan> QuickPlans::instead_of(const Plan& plain, const Model& model,
                                           const Query& query, const warehouse::Source& source,
                                           const CallContext& context) const {
  const auto joins = [](const Step& step) { return !step.select.joins.empty(); };
  if (model.format != Model::Format::kCube || std::ranges::none_of(plain.steps, joins))
    return std::nullopt;
  const cube::Costs costs{source.engine->dialect().renderer().gains_from_partial_totals(),
                          [&](const Table& table) { return rows_of(table, source, context); }};
  try {
    Faults faults;
    Plan quick = cube::plan(model, query, faults, &costs);
    quick.warnings = plain.warnings;
    return quick;
  } catch (const Error& error) {
    // It has more steps than the plain one, and so may pass their limit.
    if (error.code() != ErrorCode::kTooLarge) throw;
    return std::nullopt;
  }
}

}  // namespace assay::semantic
