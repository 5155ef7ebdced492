#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "query/engine/engine.h"
#include "query/engine/exact/typed_statement.h"

// Many of ClickHouse's casts give NULL or 0 for a text that they cannot read, and a sum then leaves
// that value out unnoticed. After a statement with such a cast, a second one counts those values.
namespace assay::engine::exact {

// Whether `node` is a cast that, with some types, gives NULL or a default for a value.
bool may_lose_values(const Syntax& node);

struct LossCount {
  std::string cast;         // As the statement has it.
  std::string replacement;  // What it gives for such a value, in words.
  // Each SELECT gives the count and an example. The first that the engine accepts is the right one.
  std::vector<std::string> statements;
  // The first statement may count several casts in one scan. This is then the place of this one.
  std::size_t place = 0;
};

// One for each cast of `statement` that may lose values, as its types tell.
std::vector<LossCount> plan_loss_counts(const TypedStatement& statement);

// Runs the counts with `run`, and warns `sink` of each cast that lost values or could not be
// counted. `query` is the statement itself, which has taken `seconds`.
void report_losses(std::span<const LossCount> counts, const Query& query, double seconds,
                   RowSink& sink, const CallContext& context,
                   const std::function<void(const Query&, RowSink&, const CallContext&)>& run);

}  // namespace assay::engine::exact
