assay_library(features/metric_lab
  USES base/calendar features/catalog/finder features/reports/tools features/semantic
       features/semantic/layer features/semantic/tools query/engine query/sql/builder query/warehouse toolkit)
assay_library(features/metric_lab/module
  USES features/catalog/module features/metric_lab features/reports/module features/semantic/module
       toolkit
  OPTIMISE -Os)
