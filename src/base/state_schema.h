#pragma once

#include <string_view>

namespace assay {

// The PostgreSQL schema in which replicas keep their state. No SQL from a caller may read it.
inline constexpr std::string_view kStateSchema = "assay_state";

}  // namespace assay
