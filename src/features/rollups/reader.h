#pragma once

#include "base/ttl_cache.h"
#include "features/rollups/asking.h"
#include "features/rollups/choice.h"

namespace assay::rollups {

// Answers a query from a rollup where that gives the caller the same rows. Thread-safe.
class Reader final : public semantic::Shortcut {
 public:
  Reader(Rollups& rollups, const warehouse::Warehouse& warehouse, warehouse::Scratch& scratch)
      : rollups_(rollups), warehouse_(warehouse), scratch_(scratch) {}

  bool answer(semantic::Answered& answered, semantic::Runner::Caps caps, const Caller& caller,
              const CallContext& context) override;
  json::Object explain(const semantic::Compilation& compilation,
                       const CallContext& context) override;

 private:
  // The query's statement on its source, and the one that runs in its place.
  struct Statements {
    warehouse::Admitted source;
    warehouse::Admitted rollup;
  };

  Statements admit(warehouse::QueryRequest request, const std::string& sql, const Choice& choice,
                   const CallContext& context) const;
  Heading heading_at_source(const semantic::Compilation& compilation, const CallContext& context);
  std::string notice_of(const Choice& choice) const;
  void run(semantic::Answered& answered, const Choice& choice, semantic::Runner::Caps caps,
           const Caller& caller, const CallContext& context);

  Rollups& rollups_;
  const warehouse::Warehouse& warehouse_;
  warehouse::Scratch& scratch_;
  TtlCache<Heading> headings_{300, 1024};
};

}  // namespace assay::rollups
