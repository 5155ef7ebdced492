#pragma once

#include "features/semantic/layer/layer.h"
#include "query/warehouse/model_rules.h"

namespace assay::semantic {

// Shows a Cube model's stored rows only to those whom its project would give the same rows now.
class StoredRows final : public warehouse::ModelRules {
 public:
  explicit StoredRows(Layer& layer) : layer_(layer) {}

  std::optional<std::string> objection(const json::Object& view, bool is_maker,
                                       const CallContext& context) const override;
  std::string view_key(const CallContext& context) const override;

 private:
  Layer& layer_;
};

}  // namespace assay::semantic
