#include "features/reports/studio/archive_tools.h"

#include "base/time.h"
#include "base/wording.h"
#include "features/reports/studio/archive.h"

namespace assay::reports {
namespace {

using mcp::Call;

struct Arguments {
  std::string query;
  std::string kind;
  std::string sort = "newest";
  std::int64_t offset = 0;
  std::int64_t limit = 24;
  std::string report_ref;
  std::string title;
  bool confirm = false;
  bool shared = true;
};
using A = mcp::Argument<Arguments>;

const char* kind_of(std::string_view mode) {
  return mode == "research" ? "research" : mode == "scrollytelling" ? "case_study" : "report";
}

// A report's first chart that is small enough to draw on a card.
json::Value thumbnail_of(const Archive& archive, const std::string& id, const Call& call) {
  constexpr std::size_t kMaxBytes = 60'000;
  try {
    const SavedReport report = archive.open(id, call);
    for (const auto& chart : report.data.at("charts").as_object()) {
      if (json::write(chart.value()).size() <= kMaxBytes) return chart.value();
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
  }
  return nullptr;
}

json::Object entry_of(const Archive::Item& item, const Caller& caller) {
  return {{"report_id", item.report.id},
          {"title", item.report.title},
          {"kind", kind_of(item.report.mode)},
          {"created_at", format_instant(item.report.created_at)},
          {"owner", item.owner},
          {"is_own", item.owner == caller.id},
          {"is_shared", item.is_shared}};
}

json::Object list(const Archive& archive, const Arguments& given, Call& call) {
  std::vector<Archive::Item> items = archive.list(call);
  std::erase_if(items, [&, words = split(to_lower(given.query), ' ')](const Archive::Item& item) {
    const std::string title = to_lower(item.report.title);
    return !is_one_of(given.kind, {"", kind_of(item.report.mode)}) ||
           std::ranges::any_of(words, [&](const std::string& word) {
             return title.find(word) == std::string::npos;
           });
  });
  const std::string sort =
      wording::one_of("sort", given.sort, std::array{"newest", "oldest", "title"});
  if (sort == "oldest") std::ranges::reverse(items);
  if (sort == "title")
    std::ranges::stable_sort(items, {},
                             [](const Archive::Item& item) { return to_lower(item.report.title); });
  json::Array reports;
  for (std::size_t at = given.offset; at < items.size() && std::ssize(reports) < given.limit; ++at)
    reports.emplace_back(entry_of(items[at], call.caller)).as_object()["thumbnail"] =
        thumbnail_of(archive, items[at].report.id, call);
  return {{"reports", std::move(reports)}, {"total", items.size()}};
}

// Names the report in the audit line, and refuses a blank reference.
void note_report(const Arguments& given, Call& call) {
  if (!given.report_ref.empty() || given.confirm)
    call.trail["report_id"] = wording::filled("report_ref", given.report_ref);
}

json::Object read(const Archive& archive, const Arguments& given, Call& call) {
  note_report(given, call);
  SavedReport report = archive.open(given.report_ref, call);
  json::Object entry;
  for (const Archive::Item& item : archive.list(call)) {
    if (item.report.id == report.id) entry = entry_of(item, call.caller);
  }
  entry["page"] = std::move(report.data);
  return entry;
}

// The handlers of the tools that export, change or delete a report.
struct Editor {
  json::Object export_page(const Arguments& given, Call& call) const {
    note_report(given, call);
    return {
        {"html", page_file(archive->open(given.report_ref, call).data, context.reports.assets())}};
  }

  json::Object rename(const Arguments& given, Call& call) const {
    note_report(given, call);
    archive->rename(given.report_ref, given.title, call.caller);
    return {{"renamed", true}};
  }

  json::Object share(const Arguments& given, Call& call) const {
    note_report(given, call);
    archive->share(given.report_ref, given.shared, call.caller);
    return {{"is_shared", given.shared}};
  }

  // Without `confirm`, this only checks that the report could be deleted.
  json::Object delete_entry(const Arguments& given, Call& call) const {
    note_report(given, call);
    const std::string id = context.reports.load(given.report_ref, call.caller).id;
    for (const DeletionCheck& check : checks) check(id, call.caller);
    if (given.confirm) archive->remove(id, call.caller);
    return {{"deleted", given.confirm}};
  }

  json::Object delete_report(const Arguments& given, Call& call) const {
    // An empty reference would stand for the newest report.
    const std::string reference = wording::filled("report_id", given.report_ref);
    Caller owner = call.caller;
    if (std::string other = context.reports.owner_of(reference);
        !other.empty() && call.caller.role == Role::kAdmin)
      owner.id = std::move(other);
    const std::string id = context.reports.load(reference, owner).id;
    if (owner.id == call.caller.id) {
      for (const DeletionCheck& check : checks) check(id, owner);
    }
    archive->remove(id, owner);
    call.trail["report_id"] = id;
    return {{"report_id", id}, {"deleted", true}};
  }

  std::shared_ptr<Archive> archive;
  ReportContext& context;
  const std::vector<DeletionCheck>& checks;
};

mcp::App report_studio() {
  using mcp::text_parameter;
  return {.id = "report_studio",
          .title = "Report Studio",
          .position = 10,
          .tools = {"list_report_archive", "get_report_archive_entry", "get_report_export_info",
                    "rename_report_archive_entry", "share_report_archive_entry",
                    "delete_report_archive_entry"},
          .openers = {
              {.name = "open_report_studio",
               .description =
                   "Show the user their reports, to preview, rename, share, export or delete.",
               .example = R"({"report": "rep_3f6a1c9e0b7d4825"})",
               .parameters = {text_parameter("query", "Words to search for."),
                              text_parameter("kind", "report, research or case_study."),
                              text_parameter("report", "The id of one to preview.")},
               .preview = mcp::preview_with("get_report_archive_entry", "report", "report_ref")}}};
}

}  // namespace

void add_archive_tools(mcp::Registry& registry, store::Store& store, ReportContext& context,
                       const std::vector<DeletionCheck>& checks) {
  const auto archive = std::make_shared<Archive>(store, context);
  const Editor editor{archive, context, checks};
  registry.add(mcp::make_tool<Arguments>(
      {.name = "delete_report",
       .title = "Delete a report",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Delete one of your reports with its file, which ends its links. An admin "
                      "may delete anyone's, by its whole id.",
       .example = R"({"report_id": "rep_3f6a1c9e0b7d4825"})"},
      {A("report_id", &Arguments::report_ref, "From generate_report or list_reports.").required()},
      std::bind_front(&Editor::delete_report, editor)));
  const A reference = A("report_ref", &Arguments::report_ref, "").required();
  registry.add(mcp::make_tool<Arguments>(
      {.name = "list_report_archive",
       .role = Role::kViewer,
       .risk = mcp::Risk::kAppOnly,
       .example = R"({"query": "departures"})"},
      {A("query", &Arguments::query, ""), A("kind", &Arguments::kind, ""),
       A("sort", &Arguments::sort, ""),
       A("offset", &Arguments::offset, "").between(0, std::nullopt),
       A("limit", &Arguments::limit, "").between(1, 100)},
      [archive](const Arguments& given, Call& call) { return list(*archive, given, call); }));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "get_report_archive_entry",
       .role = Role::kViewer,
       .risk = mcp::Risk::kAppOnly,
       .example = R"({"report_ref": "rep_3f6a1c9e0b7d4825"})"},
      {reference},
      [archive](const Arguments& given, Call& call) { return read(*archive, given, call); }));
  registry.add(mcp::make_tool<Arguments>({.name = "get_report_export_info",
                                          .role = Role::kViewer,
                                          .risk = mcp::Risk::kAppOnly,
                                          .example = R"({"report_ref": "rep_3f6a1c9e0b7d4825"})"},
                                         {reference},
                                         std::bind_front(&Editor::export_page, editor)));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "rename_report_archive_entry",
       .role = Role::kViewer,
       .risk = mcp::Risk::kAppOnly,
       .example = R"({"report_ref": "rep_3f6a1c9e0b7d4825", "title": "The busiest airports"})"},
      {reference, A("title", &Arguments::title, "").required()},
      std::bind_front(&Editor::rename, editor)));
  registry.add(mcp::make_tool<Arguments>({.name = "share_report_archive_entry",
                                          .role = Role::kViewer,
                                          .risk = mcp::Risk::kAppOnly,
                                          .example = R"({"report_ref": "rep_3f6a1c9e0b7d4825"})"},
                                         {reference, A("shared", &Arguments::shared, "")},
                                         std::bind_front(&Editor::share, editor)));
  registry.add(mcp::make_tool<Arguments>(
      {.name = "delete_report_archive_entry",
       .role = Role::kViewer,
       .risk = mcp::Risk::kAppOnly,
       .example = R"({"report_ref": "rep_3f6a1c9e0b7d4825", "confirm": true})"},
      {reference, A("confirm", &Arguments::confirm, "")},
      std::bind_front(&Editor::delete_entry, editor)));
  registry.add(report_studio());
}

}  // namespace assay::reports
