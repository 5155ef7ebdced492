#include "features/semantic/layer/quick_plans.h"

#include "features/semantic/cube/cube.h"
#include "features/semantic/layer/table_key.h"
#include "query/sql/builder/renderer.h"

namespace assay::semantic {
namespace {

// The size only chooses between plans, so it is not worth a long wait.
constexpr double kSecondsForSize = 1;

}  // namespace

QuickPlans::Rows QuickPlans::rows_of(const Table& table, const warehouse::Source& source,
                                     const CallContext& context) const {
  const sql::TableName named = table.stored_table(/*with_its_columns=*/false);
  if (named.table.empty()) return std::nullopt;
  const std::string key = table_key(source, named, context);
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
