#include "features/semantic/plan/formula.h"

#include "base/text.h"
#include "query/sql/names.h"

namespace assay::semantic {

const std::string& name_in_formula(const Input& input) {
  return input.alias.empty() ? input.name : input.alias;
}

Expr combine_inputs(const Metric& metric, std::vector<Expr> inputs) {
  if (metric.kind == Metric::Kind::kRatio) return ratio(std::move(inputs[0]), std::move(inputs[1]));
  std::vector<Expr> parts;
  for (const Piece& piece : metric.sql.pieces) {
    const auto named = std::ranges::find_if(metric.inputs, [&](const Input& input) {
      return piece.kind == Piece::Kind::kWord &&
             equals_ignoring_case(sql::unquoted(piece.text), name_in_formula(input));
    });
    if (named != metric.inputs.end()) {
      parts.push_back(enclosed(inputs[named - metric.inputs.begin()]));
    } else {
      parts.push_back(piece.kind == Piece::Kind::kDivide ? Expr{Expr::Kind::kTrueDivide}
                                                         : as_written(piece));
    }
  }
  return sequence(std::move(parts));
}

}  // namespace assay::semantic
