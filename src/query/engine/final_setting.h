#pragma once

#include "query/engine/engine.h"

namespace assay::engine {

// For an engine that has ClickHouse's setting final=1, which reads every table of a query as FINAL,
// even behind a view. Thread-safe.
class FinalSetting {
 public:
  virtual ~FinalSetting() = default;

  // False for an account that may not change the setting.
  virtual bool can_set_final(const CallContext& context) = 0;
  // As Engine::run(), with the setting. Throws NOT_ALLOWED when the account cannot have it.
  virtual void run_as_final(const Query& query, RowSink& sink, const CallContext& context) = 0;
};

}  // namespace assay::engine
