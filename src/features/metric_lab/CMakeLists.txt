assay_library(features/metric_lab
  USES features/apps features/catalog/finder features/reports/tools toolkit)
assay_library(features/metric_lab/module
  USES features/catalog/module features/metric_lab features/reports/module toolkit
  OPTIMISE -Os)
