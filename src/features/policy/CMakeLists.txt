assay_library(features/policy
  USES base/yaml platform/store platform/watched_files query/policy query/sql server/auth
  LINKS yaml-cpp)
assay_library(features/policy/module
  USES features/policy query/warehouse/policy server/auth toolkit
  OPTIMISE -Os)
