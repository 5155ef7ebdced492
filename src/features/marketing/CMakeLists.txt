assay_library(features/marketing LINKS Eigen3::Eigen)
# After a precompiled header, an unoptimised GCC 12 cannot compile the intrinsics that Eigen uses.
set_target_properties(assay_features_marketing PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
assay_library(features/marketing/data
  USES base/calendar features/marketing query/sql/text query/warehouse)
assay_library(features/marketing/tools
  USES features/marketing features/marketing/data features/reports features/reports/tools
       platform/store query/warehouse server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/marketing/module
  USES features/marketing/tools features/reports/module toolkit
  OPTIMISE -Os)
