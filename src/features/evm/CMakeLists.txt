assay_library(features/evm)
assay_library(features/evm/abi LINKS ${CRYPTOPP} OPTIMISE -O3)
assay_ignore_string_overruns(assay_features_evm_abi)
assay_library(features/evm/contracts
  USES features/evm/abi features/evm/rpc query/warehouse
  OPTIMISE -Os)
assay_library(features/evm/rpc
  USES base/http features/evm features/evm/abi
  LINKS simdjson::simdjson OPTIMISE -O3)
assay_library(features/evm/scans
  USES features/evm features/evm/abi features/evm/contracts features/evm/rpc query/warehouse/copies
  OPTIMISE -O3)
assay_library(features/evm/tools
  USES base/calendar features/evm/abi features/evm/contracts features/evm/scans query/sql
       query/warehouse query/warehouse/copies server/mcp toolkit
  OPTIMISE -Os)
assay_library(features/evm/module
  USES features/evm features/evm/abi features/evm/rpc features/evm/tools query/sql toolkit
  OPTIMISE -Os)
