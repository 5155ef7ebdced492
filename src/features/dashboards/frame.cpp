#include "features/dashboards/frame.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::dashboards {

std::string frame_document(const Dashboard& dashboard, std::string_view runtime) {
  const json::Object page = {{"slug", dashboard.slug},
                             {"version", dashboard.version},
                             {"manifest", dashboard.manifest},
                             {"files", dashboard.files},
                             {"html", dashboard.html}};
  // Without a "<", nothing in it can end the script element.
  return fmt::format(
      R"(<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{}">)"
      R"(<meta http-equiv="x-dns-prefetch-control" content="off"><script type="application/json" id="assay-page">{}</script><script>{}</script>)",
      kFramePolicy, replace_all(json::write(page), "<", "\\u003c"), runtime);
}

}  // namespace assay::dashboards
