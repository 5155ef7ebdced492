#include "base/time.h"
#include "base/wording.h"
#include "features/apps/archive.h"
#include "features/apps/tools.h"

namespace assay::apps {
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

// Its first chart that is small enough to draw on a card.
json::Value thumbnail_of(const Archive& archive, const std::string& id, const Call& call) {
  constexpr std::size_t kMaxBytes = 60'000;
  try {
    const reports::SavedReport report = archive.open(id, call);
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
  std::vector<Archive::Item> items = archive.list(call.caller);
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

json::Object read(const Archive& archive, const Arguments& given, Call& call) {
  reports::SavedReport report = archive.open(given.report_ref, call);
  json::Object entry;
  for (const Archive::Item& item : archive.list(call.caller)) {
    if (item.report.id == report.id) entry = entry_of(item, call.caller);
  }
  entry["page"] = std::move(report.data);
  return entry;
}

void check_no_evidence(const research::ResearchProjects& projects, const std::string& id,
                       const Caller& caller) {
  for (const store::VersionedJsonStore::Entry& each : projects.latest(caller)) {
    const research::Project project(each.body);
    if (project.report_id() == id ||
        std::ranges::count(project.evidence(), id, &research::Evidence::ref_id) > 0)
      throw Error(ErrorCode::kNotAllowed,
                  "The research project " + each.id + " rests on this report, so it is kept.");
  }
}

mcp::Tool delete_report(const std::shared_ptr<Archive>& archive,
                        research::ResearchProjects& projects) {
  return mcp::make_tool<Arguments>(
      {.name = "delete_report",
       .title = "Delete a report",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Delete one of your reports with its file, which ends its links. An admin "
                      "may delete anyone's, by its whole id."},
      {A("report_id", &Arguments::report_ref, "From generate_report or list_reports.").required()},
      [archive, &projects](const Arguments& given, Call& call) {
        reports::ReportStore& reports = projects.reports().reports;
        // An empty one would stand for the newest.
        const std::string reference = wording::filled("report_id", given.report_ref);
        Caller owner = call.caller;
        if (std::string other = reports.owner_of(reference);
            !other.empty() && call.caller.role == Role::kAdmin)
          owner.id = std::move(other);
        const std::string id = reports.load(reference, owner).id;
        if (owner.id == call.caller.id) check_no_evidence(projects, id, owner);
        archive->remove(id, owner);
        call.trail["report_id"] = id;
        return json::Object{{"report_id", id}, {"deleted", true}};
      });
}

}  // namespace

void add_archive_tools(mcp::Registry& registry, store::Store& store,
                       research::ResearchProjects& projects) {
  const auto archive = std::make_shared<Archive>(store, projects.reports());
  registry.add(delete_report(archive, projects));
  const auto add = [&](const char* name, std::vector<A> arguments, auto handler) {
    registry.add(mcp::make_tool<Arguments>(app_tool(name), std::move(arguments),
                                           [archive, handler](const Arguments& given, Call& call) {
                                             // An empty one would stand for the newest.
                                             if (!given.report_ref.empty() || given.confirm)
                                               call.trail["report_id"] =
                                                   wording::filled("report_ref", given.report_ref);
                                             return handler(*archive, given, call);
                                           }));
  };
  const A reference = A("report_ref", &Arguments::report_ref, "").required();
  add("list_report_archive",
      {A("query", &Arguments::query, ""), A("kind", &Arguments::kind, ""),
       A("sort", &Arguments::sort, ""),
       A("offset", &Arguments::offset, "").between(0, std::nullopt),
       A("limit", &Arguments::limit, "").between(1, 100)},
      list);
  add("get_report_archive_entry", {reference}, read);
  add("get_report_export_info", {reference},
      [&projects](const Archive& own, const Arguments& given, Call& call) {
        const reports::SavedReport report = own.open(given.report_ref, call);
        return json::Object{
            {"html", reports::page_file(report.data, projects.reports().reports.assets())}};
      });
  add("rename_report_archive_entry", {reference, A("title", &Arguments::title, "").required()},
      [](Archive& own, const Arguments& given, Call& call) {
        own.rename(given.report_ref, given.title, call.caller);
        return json::Object{{"renamed", true}};
      });
  add("share_report_archive_entry", {reference, A("shared", &Arguments::shared, "")},
      [](Archive& own, const Arguments& given, Call& call) {
        own.share(given.report_ref, given.shared, call.caller);
        return json::Object{{"is_shared", given.shared}};
      });
  add("delete_report_archive_entry", {reference, A("confirm", &Arguments::confirm, "")},
      [&projects](Archive& own, const Arguments& given, Call& call) {
        const std::string id = projects.reports().reports.load(given.report_ref, call.caller).id;
        check_no_evidence(projects, id, call.caller);
        if (given.confirm) own.remove(id, call.caller);
        return json::Object{{"deleted", given.confirm}};
      });
}

}  // namespace assay::apps
