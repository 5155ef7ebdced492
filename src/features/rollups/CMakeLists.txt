assay_library(features/rollups
  USES base/calendar features/semantic features/semantic/cube features/semantic/layer
       features/semantic/plan features/snapshots platform/store query/warehouse
       query/warehouse/copies toolkit)
assay_library(features/rollups/tools
  USES base/calendar features/rollups features/snapshots query/warehouse server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/rollups/module
  USES features/rollups features/rollups/tools features/semantic/module features/snapshots/module
       toolkit
  OPTIMISE -Os)
