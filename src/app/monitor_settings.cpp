#include "app/settings.h"

namespace assay::app {

std::vector<config::Setting> declare_monitor_settings(MonitorSettings& target) {
  return {
      {.name = "alerts",
       .type = config::existing_paths(target.alerts),
       .help = "YAML files of alert rules, or folders of them."},
      {.name = "alert_webhook_url",
       .type = config::secret(target.webhook_url),
       .help = "Where an alert with `action: webhook` goes, unless it names a URL of its own."},
      {.name = "schedule_seconds",
       .type = config::number(target.schedule_seconds, 0, 3600),
       .fallback = "5",
       .help = "How often a server looks for refreshes, observations, sweeps and deliveries that "
               "are due. With 0 they run only on demand."},
      {.name = "cube_days",
       .type = config::number(target.cube_days, 0, 36500),
       .fallback = "90",
       .help = "Days for which a cube's snapshot is kept after the next has replaced it."},
      {.name = "cube_snapshots",
       .type = config::whole_number(target.cube_snapshots, 2, 100'000),
       .fallback = "200",
       .help = "Most snapshots kept of one cube. Beyond that, its history is thinned out."},
      {.name = "pivot_cells",
       .aliases = {"WAREHOUSE_CUBE_PIVOT_CELL_CAP"},
       .type = config::whole_number(target.pivot_cells, 1, 1'000'000),
       .fallback = "2500",
       .help = "Most cells in a pivot."},
      {.name = "document_roots",
       .aliases = {"WAREHOUSE_FILE_ROOTS"},
       .type = config::existing_paths(target.document_roots),
       .help = "The folders that `brain_crawl_folder` may read."},
  };
}

}  // namespace assay::app
