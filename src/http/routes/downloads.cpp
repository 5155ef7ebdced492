#include <fcntl.h>

#include "http/routes/routes.h"

namespace assay::http {
namespace {

void send_report(Visit& visit, const Downloads& downloads, Reception& reception,
                 observe::Metrics& metrics) {
  std::optional<Caller> caller;
  try {
    caller = reception.admit_reader(visit);
  } catch (const Refusal&) {
    metrics.note_report_access("denied");
    throw;
  }
  metrics.note_report_access("success");
  const std::string reference = last_segment(visit.request());
  try {
    Reply reply{200, "text/html; charset=utf-8",
                downloads.report(reference, caller ? &*caller : nullptr)};
    visit.notes["report_id"] = reference;
    // The page's own policy allows no request. Its address holds a token, which links must not pass
    // on.
    visit.reply(std::move(reply)
                    .with("Content-Security-Policy", "frame-ancestors 'none'")
                    .with("Referrer-Policy", "no-referrer")
                    .with("X-Robots-Tag", "noindex"));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidArgument) throw;
    throw Refusal(409, error.what());
  }
}

void send_export(Visit& visit, const Downloads& downloads, Reception& reception) {
  const std::optional<Caller> caller = reception.admit_reader(visit);
  const fs::path file =
      downloads.export_file(last_segment(visit.request()), caller ? &*caller : nullptr);
  const std::string name = file.filename();
  visit.notes["export"] = name;
  visit.reply({.content_type = name.ends_with(".csv")   ? "text/csv; charset=utf-8"
                               : name.ends_with(".png") ? "image/png"
                               : name.ends_with(".pdf") ? "application/pdf"
                                                        : "application/vnd.apache.parquet",
               .headers = {{"Content-Disposition", "attachment; filename=\"" + name + "\""}},
               .file = std::make_shared<const Descriptor>(open_file(file, O_RDONLY))});
}

}  // namespace

void add_download_routes(std::vector<Route>& routes, Downloads downloads, Reception& reception,
                         observe::Metrics& metrics) {
  const auto shared = std::make_shared<const Downloads>(std::move(downloads));
  routes.push_back({"GET", "/reports/{id}", Route::Kind::kPlain, [&, shared](const auto& visit) {
                      send_report(*visit, *shared, reception, metrics);
                    }});
  routes.push_back({"GET", "/exports/{name}", Route::Kind::kPlain,
                    [&, shared](const auto& visit) { send_export(*visit, *shared, reception); }});
}

}  // namespace assay::http
