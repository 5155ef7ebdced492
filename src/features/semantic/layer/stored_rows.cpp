#include "features/semantic/layer/stored_rows.h"

#include "features/semantic/project/project.h"

namespace assay::semantic {
namespace {

// Whoever opens a link may be nobody in particular.
CallContext with_some_caller(const CallContext& context) {
  return context.caller() == nullptr ? context.on_behalf_of(Caller()) : context;
}

}  // namespace

std::optional<std::string> StoredRows::objection(const json::Object& view, bool is_maker,
                                                 const CallContext& context) const {
  const CallContext reader = with_some_caller(context);
  const auto outline = layer_.cube_outline(reader);
  if (!outline) {
    if (is_maker || !view.contains("digest")) return std::nullopt;
    return "It was read under the rules of a Cube project that is not loaded.";
  }
  project::Project& project = *layer_.project();
  try {
    if (!project.has_rules(outline->model, reader)) return std::nullopt;
    // A link is opened with its maker's rights, but without their token.
    if (is_maker && view.contains("digest") && !project.knows_caller(reader)) return std::nullopt;
    if (project.gives_same(layer_.cubes_for(outline, reader)->model, view, reader))
      return std::nullopt;
    return "The Cube project gives you other rows for its query.";
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    return std::string("You could not run its query now. ") + error.what();
  }
}

std::string StoredRows::view_key(const CallContext& context) const {
  const CallContext reader = with_some_caller(context);
  const auto outline = layer_.cube_outline(reader);
  try {
    return outline ? layer_.project()->view_key(layer_.cubes_for(outline, reader)->model, reader)
                   : "";
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    return "unknown to " + reader.caller()->id;
  }
}

}  // namespace assay::semantic
