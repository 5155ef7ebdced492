#include "features/catalog/finder/without_denied.h"

#include <optional>
#include <set>

#include "base/text.h"

namespace assay::catalog {
namespace {

using Places = std::vector<std::optional<std::uint32_t>>;

// Returns whether it had any.
bool drop_denied_columns(Entry& entry, const policy::TableView& view) {
  const auto is_denied = [&](const std::string& name) {
    const auto found = view.columns.find(to_lower(name));
    return found != view.columns.end() && found->second == policy::Treatment::kDeny;
  };
  std::erase_if(entry.tests, [&](const Test& test) { return is_denied(test.column); });
  if (std::erase_if(entry.columns, [&](const Column& each) { return is_denied(each.name); }) == 0)
    return false;
  // The rest no longer match the model's SELECT by position.
  entry.has_all_columns = false;
  return true;
}

std::vector<std::uint32_t> kept_parents(const Catalog& whole, const Entry& entry,
                                        const Places& places) {
  std::vector<std::uint32_t> kept;
  std::set<std::uint32_t> passed;
  for (std::vector<std::uint32_t> open = entry.parents; !open.empty();) {
    const std::uint32_t parent = open.back();
    open.pop_back();
    if (places[parent])
      kept.push_back(*places[parent]);
    else if (passed.insert(parent).second)
      std::ranges::copy(whole.at(parent).parents, std::back_inserter(open));
  }
  return kept;
}

}  // namespace

std::shared_ptr<const Catalog> without_denied(std::shared_ptr<const Catalog> whole,
                                              const policy::Access& access) {
  std::vector<Entry> entries;
  Places places;
  bool has_changed = false;
  for (const Entry& entry : whole->entries()) {
    const policy::TableView view =
        entry.table.table.empty() ? policy::TableView() : access.view(entry.source, entry.table);
    places.emplace_back();
    if (!view.is_denied) places.back() = static_cast<std::uint32_t>(entries.size());
    if (view.is_denied || drop_denied_columns(entries.emplace_back(entry), view))
      has_changed = true;
  }
  if (!has_changed) return whole;
  for (Entry& entry : entries) {
    entry.parents = kept_parents(*whole, entry, places);
    entry.children.clear();
  }
  return std::make_shared<const Catalog>(std::move(entries));
}

}  // namespace assay::catalog
