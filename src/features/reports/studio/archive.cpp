#include "features/reports/studio/archive.h"

#include "base/html.h"
#include "base/wording.h"
#include "features/reports/claims/language/figure.h"
#include "features/reports/tools/titles.h"
#include "server/auth/link_epochs.h"

namespace assay::reports {

std::vector<Archive::Item> Archive::list(const mcp::Call& call) const {
  const Caller& caller = call.caller;
  std::vector<Item> items;
  for (const store::Record& record : store_.run(
           "SELECT reports.id, title, mode, created_at, owner, COALESCE(shared.id, '') FROM "
           "reports LEFT JOIN shared_reports AS shared ON shared.id = reports.id "
           "WHERE owner = $1 OR shared.database_role = $2 ORDER BY created_at DESC, reports.id",
           {caller.id, caller.database_role}))
    items.push_back({{record.text(0), record.text(1), record.text(2), record.integer(3)},
                     record.text(4),
                     !record.text(5).empty()});
  for (Item& item : items) item.report.title = title_to_list(context_, item.report, call.context);
  return items;
}

SavedReport Archive::open(const std::string& reference, const mcp::Call& call) const {
  const bool is_shared =
      !store_
           .run("SELECT id FROM shared_reports WHERE id = $1 AND database_role = $2",
                {reference, call.caller.database_role})
           .empty();
  std::optional<SavedReport> report = is_shared ? context_.reports.find(reference) : std::nullopt;
  if (!report) report = context_.reports.load(reference, call.caller);
  check_still_public(context_, *report, call.context);
  return std::move(*report);
}

void Archive::rename(const std::string& reference, const std::string& title, const Caller& owner) {
  SavedReport report = context_.reports.load(reference, owner);
  const std::string plain = wording::filled("title", title, 300);
  if (!claims::find_figures(plain).empty())
    throw Error(ErrorCode::kInvalidArgument,
                "A new title cannot hold a figure, since nothing would check it.",
                "Dates and years are fine.");
  std::string body(json::text_of(report.data.at("body_html")));
  if (const std::size_t start = body.find("<h1>"); start != std::string::npos)
    body.replace(start, body.find("</h1>") - start, "<h1>" + escaped(plain));
  report.data["title"] = plain;
  report.data["body_html"] = body;
  report.title = plain;
  context_.reports.retitle(report);
}

void Archive::share(const std::string& reference, bool shares, const Caller& owner) {
  const std::string id = context_.reports.load(reference, owner).id;
  if (shares) {
    store_.run_durably(
        "INSERT INTO shared_reports (id, database_role) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        {id, owner.database_role});
  } else {
    auth::end_links(store_, "/reports/" + id);
    store_.run_durably("DELETE FROM shared_reports WHERE id = $1", {id});
  }
}

void Archive::remove(const std::string& id, const Caller& owner) {
  share(id, /*shares=*/false, owner);
  context_.reports.remove(id, owner);
}

}  // namespace assay::reports
