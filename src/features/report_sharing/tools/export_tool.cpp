#include "base/wording.h"
#include "features/report_sharing/files/pdf.h"
#include "features/report_sharing/files/workbook.h"
#include "features/report_sharing/tools/tools.h"

namespace assay::report_sharing {
namespace {

struct ExportArguments {
  std::string report_ref;
  std::string report_id;
  std::string format = "html";
  std::string paper = "a4";
};

// The title's first words for whoever gets the file, and the id for remove_exports().
std::string label_of(const reports::SavedReport& report) {
  constexpr std::size_t kTitleBytes = 36;
  std::string words;
  for (const char c : report.title + " ") {
    if (is_letter(c) || is_digit(c)) {
      words += c;
    } else if (!words.empty() && words.back() != '_') {
      words += '_';
    }
  }
  if (words.size() > kTitleBytes) words.resize(words.rfind('_', kTitleBytes - 1) + 1);
  return words + report.id;
}

struct Exporter {
  json::Object operator()(const ExportArguments& given, mcp::Call& call) const {
    const std::string format =
        wording::one_of("format", given.format, std::array{"html", "pdf", "xlsx"});
    const auto paper =
        static_cast<Paper>(wording::choice("paper", given.paper, std::array{"a4", "letter"}));
    reports::SavedReport report = named_report(feature, given, call);
    if (format == "html") {
      const fs::path path = feature.reports.file(report, /*lasts=*/true);
      return reports::report_reply(feature, report, call,
                                   {{"format", format}, {"bytes", fs::file_size(path)}});
    }
    const std::string bytes = format == "pdf" ? print_report(report, feature.reports.assets(),
                                                             paper, browser, call.context)
                                              : workbook_of(report, call);
    const fs::path path = services.exports.keep(bytes, label_of(report), format, call.caller,
                                                reports::origins_of(feature, report));
    call.trail["path"] = path.string();
    return reports::report_reply(
        feature, report, call,
        {{"format", format},
         {"bytes", bytes.size()},
         {"path", path.string()},
         {"file_uri", reports::file_uri(path)},
         {"url", mcp::url_of(call.link, "/exports/" + path.filename().string())}});
  }

  // Adds the workbook's warnings to those of `report`.
  std::string workbook_of(reports::SavedReport& report, const mcp::Call& call) const {
    reports::Tables results(feature.warehouse, call.caller, call.context);
    const warehouse::Copier copier = copier_for(services.settings, services.settings.max_export_gb);
    warehouse::Copier::TemporaryEngine temporary(copier.launch());
    const fs::path file = temporary.file("workbook");
    for (const std::string& warning : write_workbook(report, results, file, copier.max_bytes()))
      report.outcome.at("warnings").as_array().emplace_back(warning);
    return read_file(file);
  }

  const toolkit::Services& services;
  reports::ReportContext& feature;
  dashboards::Screenshotter& browser;
};

}  // namespace

void remove_exports(warehouse::Exports& exports, const std::string& report_id,
                    const Caller& owner) {
  for (const warehouse::Exports::Summary& file : exports.list(owner)) {
    const bool is_of_report =
        file.owner == owner.id && file.name.find(report_id + "_") != std::string::npos;
    if (is_of_report) exports.remove(file.name, owner);
  }
}

void add_export_tool(mcp::Registry& registry, const toolkit::Services& services,
                     reports::ReportContext& feature, dashboards::Screenshotter& browser) {
  using Argument = mcp::Argument<ExportArguments>;
  registry.add(mcp::make_tool<ExportArguments>(
      {.name = "export_report",
       .title = "Export a report",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Get a report as a file to send on: HTML that works offline, a PDF, or an "
                      "Excel workbook with a sheet for each table and chart.",
       .example = R"({"report_id": "rep_3f6a1c9e0b7d4825", "format": "xlsx"})"},
      {reports::report_argument<ExportArguments>(), reports::report_id_argument<ExportArguments>(),
       Argument("format", &ExportArguments::format, "html, pdf or xlsx."),
       Argument("paper", &ExportArguments::paper, "Of a PDF: a4 or letter.")},
      Exporter{services, feature, browser}));
}

}  // namespace assay::report_sharing
