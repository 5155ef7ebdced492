#include "features/snapshots/tools/replies.h"

#include "base/text.h"
#include "base/time.h"

namespace assay::snapshots {

void add_category(json::Object& entry, const Category& category) {
  entry["category"] = json::string_or_null(category.category);
  entry["subcategory"] = json::string_or_null(category.subcategory);
}

bool is_in(const Category& category, std::string_view wanted) {
  return trim(wanted).empty() || equals_ignoring_case(category.category, trim(wanted));
}

json::Array version_entries(std::span<const Version> history) {
  constexpr std::size_t kShown = 50;
  json::Array entries;
  for (const Version& version : history.first(std::min(history.size(), kShown))) {
    entries.push_back(json::Object{{"version", version.number},
                                   {"created_at", format_instant(version.created_at)},
                                   {"author", version.author}});
  }
  return entries;
}

json::Object redact_private_names(json::Object reply, const catalog::Finder& finder,
                                  const mcp::Call& call) {
  json::Value whole = std::move(reply);
  finder.private_tables(finder.warehouse().timed(call.context))->scrub_strings(whole);
  return std::move(whole.as_object());
}

}  // namespace assay::snapshots
