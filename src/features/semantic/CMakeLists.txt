assay_library(features/semantic USES base/calendar query/sql query/sql/builder)
assay_library(features/semantic/cube
  USES base/calendar features/semantic features/semantic/plan platform/watched_files
       query/sql/builder
  LINKS yaml-cpp)
assay_library(features/semantic/dbt
  USES base/calendar features/semantic features/semantic/manifest features/semantic/plan
       platform/watched_files query/sql)
assay_library(features/semantic/layer
  USES features/catalog features/semantic features/semantic/cube features/semantic/dbt
       features/semantic/plan features/semantic/project features/semantic/registry
       platform/watched_files query/groups query/policy query/sql/builder query/warehouse)
assay_library(features/semantic/manifest USES features/semantic platform/watched_files)
assay_library(features/semantic/plan
  USES base/calendar features/semantic query/groups query/sql query/sql/builder query/sql/text)
assay_library(features/semantic/project
  USES base/config features/semantic features/semantic/cube platform/watched_files query/policy
  OPTIMISE -Os)
assay_library(features/semantic/registry
  USES features/semantic features/semantic/manifest features/semantic/plan platform/watched_files
       query/sql/builder)
assay_library(features/semantic/tools
  USES features/catalog/finder features/catalog/tools features/semantic/dbt features/semantic/layer
       features/semantic/plan features/semantic/registry platform/search query/warehouse server/mcp
       toolkit
  OPTIMISE -Os)
assay_library(features/semantic/module
  USES base/content features/catalog/module features/policy features/policy/module
       features/semantic/layer features/semantic/project features/semantic/tools
       platform/watched_files toolkit
  OPTIMISE -Os)
