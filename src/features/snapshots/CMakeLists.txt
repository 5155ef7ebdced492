assay_library(features/snapshots
  USES base/calendar platform/store query/engine query/engine/clickhouse query/engine/postgres
       query/sql query/sql/text query/sql/translation query/warehouse query/warehouse/copies)
assay_library(features/snapshots/module USES features/snapshots toolkit OPTIMISE -Os)
