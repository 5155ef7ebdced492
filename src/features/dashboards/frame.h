#pragma once

#include "features/dashboards/dashboards.h"

namespace assay::dashboards {

inline constexpr std::string_view kFramePolicy =
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:; "
    "worker-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; "
    "trusted-types default";

// The document in which a published page runs. `runtime` is web/src/frame, which starts first.
std::string frame_document(const Dashboard& dashboard, std::string_view runtime);

}  // namespace assay::dashboards
