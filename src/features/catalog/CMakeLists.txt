assay_library(features/catalog
  USES features/catalog/flow platform/search platform/search/vectors query/sql)
assay_library(features/catalog/dbt
  USES features/catalog platform/store platform/watched_files query/policy query/sql
       query/warehouse)
assay_library(features/catalog/finder
  USES features/catalog features/catalog/dbt features/catalog/flow platform/search
       platform/watched_files query/policy query/warehouse
  LINKS yaml-cpp)
assay_library(features/catalog/flow USES query/sql)
assay_library(features/catalog/reference
  USES platform/search platform/search/vectors platform/watched_files)
assay_library(features/catalog/tools
  USES features/catalog features/catalog/finder features/catalog/reference platform/search
       query/warehouse server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/catalog/module
  USES features/catalog/finder features/catalog/reference features/catalog/tools
       features/policy/module platform/watched_files query/warehouse toolkit
  OPTIMISE -Os)
