#pragma once

#include <optional>
#include <string>

#include "base/call_context.h"

namespace assay::warehouse {

// The keys in Origin::policy of a statement's Compiled::view, and of the Caller::id that it is of.
inline constexpr std::string_view kModelViewKey = "model";
inline constexpr std::string_view kModelMakerKey = "model_maker";

// The rules that a semantic model brings with it, which bear on the rows of its own queries alone.
// Thread-safe.
class ModelRules {
 public:
  virtual ~ModelRules() = default;

  // A sentence on why rows that were read under `view` are kept from the caller of `context`, or
  // nothing.
  virtual std::optional<std::string> objection(const json::Object& view, bool is_maker,
                                               const CallContext& context) const = 0;
  // Equal for callers to whom the model gives the same rows. Empty when it keeps none from them.
  virtual std::string view_key(const CallContext& context) const = 0;
};

class Warehouse;
// view_key() for what may hold the rows of a model's queries too.
std::string view_key_with_models(const Warehouse& warehouse, const CallContext& context);

}  // namespace assay::warehouse
