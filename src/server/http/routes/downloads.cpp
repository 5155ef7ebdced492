#include <fcntl.h>

#include "base/caller_id.h"
#include "server/http/routes/routes.h"

namespace assay::http {
namespace {

// A link needs a sign-in if a policy keeps its content from anyone.
template <class Content>
Content content_for(RequestGate::Reader& reader, const Download<Content>& download,
                    RequestContext& call, RequestGate& gate) {
  const std::string name = last_segment(call.request());
  try {
    return download.find(name, reader.caller);
  } catch (const BarredReader&) {
    reader.caller = gate.admit_link_reader(call);
    return download.find(name, reader.caller);
  }
}

// Nothing is sent unless this has been written.
void audit_download(const RequestContext& call, RequestGate& gate,
                    const RequestGate::Reader& reader) {
  json::Object facts = {{"path", call.request().path}};
  if (reader.link_maker) facts["account"] = caller_name(*reader.link_maker);
  gate.audit(call, "download", reader.caller, facts);
}

void send_report(RequestContext& call, const Download<std::string>& reports, RequestGate& gate,
                 telemetry::Metrics& metrics) {
  const std::string reference = last_segment(call.request());
  RequestGate::Reader reader;
  try {
    reader = gate.admit_reader(call, [&] { return reports.owner(reference); });
  } catch (const Refusal&) {
    metrics.note_report_access("denied");
    throw;
  }
  metrics.note_report_access("success");
  try {
    Reply reply{200, "text/html; charset=utf-8", content_for(reader, reports, call, gate)};
    audit_download(call, gate, reader);
    call.notes["report_id"] = reference;
    // The page's own policy allows no request. Its address holds a token, which links must not pass
    // on.
    call.reply(std::move(reply)
                   .with("Content-Security-Policy", "frame-ancestors 'none'")
                   .with("Referrer-Policy", "no-referrer")
                   .with("X-Robots-Tag", "noindex"));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidArgument) throw;
    throw Refusal(409, error.what());
  }
}

const char* export_type(std::string_view name) {
  if (name.ends_with(".csv")) return "text/csv; charset=utf-8";
  if (name.ends_with(".png")) return "image/png";
  if (name.ends_with(".pdf")) return "application/pdf";
  if (name.ends_with(".xlsx"))
    return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  return "application/vnd.apache.parquet";
}

void send_export(RequestContext& call, const Download<fs::path>& exports, RequestGate& gate) {
  const std::string name = last_segment(call.request());
  RequestGate::Reader reader = gate.admit_reader(call, [&] { return exports.owner(name); });
  const fs::path file = content_for(reader, exports, call, gate);
  audit_download(call, gate, reader);
  call.notes["export"] = name;
  call.reply({.content_type = export_type(name),
              .headers = {{"Content-Disposition", "attachment; filename=\"" + name + "\""}},
              .file = std::make_shared<const Descriptor>(open_file(file, O_RDONLY))});
}

}  // namespace

void add_report_route(std::vector<Route>& routes, Download<std::string> reports, RequestGate& gate,
                      telemetry::Metrics& metrics) {
  routes.push_back({"GET", "/reports/{id}", Route::Kind::kPlain,
                    [&, reports = std::move(reports)](const auto& call) {
                      send_report(*call, reports, gate, metrics);
                    }});
}

void add_export_route(std::vector<Route>& routes, Download<fs::path> exports, RequestGate& gate) {
  routes.push_back(
      {"GET", "/exports/{name}", Route::Kind::kPlain,
       [&, exports = std::move(exports)](const auto& call) { send_export(*call, exports, gate); }});
}

}  // namespace assay::http
