#pragma once

#include <map>
#include <optional>
#include <span>

#include "query/engine/amounts.h"
#include "query/engine/exact/column_sources.h"
#include "query/engine/exact/signature.h"

namespace assay::engine::exact {

// Follows a float back through functions, subqueries and unions to the columns that it is made of,
// to tell how many digits its true value has after the point.
class AmountTracer {
 public:
  // Both must outlive the tracer.
  AmountTracer(std::span<const Line> lines, const AmountColumns& columns)
      : columns_(columns), sources_(lines) {}

  // Nothing unless it has an amount in it, and every step keeps the digits countable.
  std::optional<Amount> amount_of(const Line& expression);
  // As amount_of(), for a column of a query or a union.
  std::optional<Amount> amount_in(const Line& query, std::size_t position);

 private:
  struct Digits {
    Amount amount;
    bool has_column = false;  // False for integers, long decimals and literals.
  };
  using Traced = std::optional<Digits>;

  static Traced widest(const Traced& a, const Traced& b);

  Traced trace(const Line& expression);
  Traced trace_float(const Line& line);
  Traced trace_call(const Line& call);
  Traced trace_column(const Line& column);
  Traced trace_result(const Line& query, std::size_t position);

  const AmountColumns& columns_;
  ColumnSources sources_;
  std::map<const Line*, Traced> traced_;
};

// One text is rewritten in one way, so its uses with several columns must agree on their digits.
void forget_differing_amounts(std::span<Signature> uses);

}  // namespace assay::engine::exact
