#pragma once

#include <optional>
#include <vector>

#include "query/engine/carried_pitfalls.h"
#include "query/engine/exact/pitfall_check.h"

namespace assay::engine::exact {

// Marks the columns of a statement's result with the pitfalls that its tables hand on to it.
class PitfallSink final : public ForwardingSink {
 public:
  // `statement` is that of `query`. Both must outlive the sink.
  PitfallSink(RowSink& next, const Syntax& statement, const Query& query)
      : ForwardingSink(next), statement_(statement), query_(query) {}

  // Call it before the statement runs. It may make a trial for each of its tables' `pitfalls`.
  void follow(std::vector<Pitfall> pitfalls, const Trials& trials);

  void begin(std::vector<Column> columns) override;

 private:
  const Syntax& statement_;
  const Query& query_;
  std::vector<Pitfall> pitfalls_;  // That are followed once the result has named its columns.
  std::vector<ResultPitfall> found_;
};

}  // namespace assay::engine::exact
