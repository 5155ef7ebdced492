assay_library(app
  USES base/config base/content base/http compat/cerebro compat/cerebro/scaffold compat/clickhouse
       compat/praxis compat/rvbbit features/alerts/tools features/apps features/catalog/finder
       features/catalog/tools features/dashboards/tools features/documents features/documents/tools
       features/evm features/evm/abi features/evm/rpc features/evm/tools features/grafana
       features/marketing/tools features/operations features/personas features/personas/tools
       features/reports/figures features/reports/gates features/reports/tools
       features/research/tools features/semantic/layer features/semantic/tools features/snapshots
       features/sql_metrics features/sql_metrics/tools features/sql_tools features/stories/tools
       features/workflows platform/backup platform/store platform/store/postgres
       platform/watched_files query/engine/embedded query/engine/exact query/engine/postgres
       query/engine/remote query/files query/guard/clickhouse query/guard/postgres query/sql
       query/warehouse query/warehouse/copies query/warehouse/sandbox server/audit server/auth
       server/auth/authentication server/http server/http/routes server/mcp toolkit
  LINKS CLI11::CLI11 OPTIMISE -Os)
assay_embed_pages(assay_app)
assay_starts_children(sources.cpp)
target_compile_definitions(assay_app PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
