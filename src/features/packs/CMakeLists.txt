assay_library(features/packs USES base/content base/yaml LINKS yaml-cpp OPTIMISE -Os)
assay_library(features/packs/module USES features/packs toolkit OPTIMISE -Os)
