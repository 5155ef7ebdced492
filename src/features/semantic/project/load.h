#pragma once

#include "features/semantic/project/caller_view.h"
#include "features/semantic/project/settings.h"
#include "platform/watched_files/load_pass.h"

namespace assay::semantic::project {

// Loads the YAML, Jinja and JavaScript at the settings' paths, as they are for one caller. A fault
// disables what it touches. Throws UNAVAILABLE if there is no cube at all.
Model load(watched_files::LoadPass& pass, const Settings& settings, const Identity& identity,
           const CallContext& context);

}  // namespace assay::semantic::project
