assay_library(features/policy
  USES base/config base/yaml platform/store platform/watched_files query/policy query/sql
       server/auth
  LINKS yaml-cpp)
assay_library(features/policy/inspection
  USES features/policy query/policy query/sql/text query/warehouse query/warehouse/policy
       server/auth toolkit
  OPTIMISE -Os)
assay_library(features/policy/module
  USES base/config features/policy features/policy/inspection query/warehouse/policy server/auth
       toolkit
  LINKS yaml-cpp
  OPTIMISE -Os)
