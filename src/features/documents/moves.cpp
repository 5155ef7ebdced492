#include "features/documents/moves.h"

#include <algorithm>
#include <array>

#include "base/hash.h"

namespace assay::documents {
namespace {

// A file that was also edited is known by either of these.
std::array<std::string, 2> names_of(const Facts& facts) {
  return {"title " + facts.title, "file " + fs::path(facts.file).filename().string()};
}

// A mere likeness must not open a document to anyone whom the crawl left out.
std::set<std::string> narrowed(std::set<std::string> given, const std::set<std::string>& before,
                               bool is_same_text) {
  if (is_same_text || given.contains(kPublic)) return before;
  std::erase_if(given, [&](const std::string& role) { return !before.contains(role); });
  return given;
}

}  // namespace

Moves::Moves(const Library& library, const fs::path& folder, bool replaces_roles)
    : folder_(folder), replaces_roles_(replaces_roles) {
  gone_ = library.crawled([&](const Document& document) {
    std::error_code ignored;
    return (has_own_roles(document) || document.facts.is_withdrawn ||
            !document.audience.exclusions.empty()) &&
           !fs::exists(document.facts.file, ignored);
  });
  // The latest decision is applied last.
  std::ranges::sort(gone_, {}, &Document::revision);
  for (std::size_t at = 0; at < gone_.size(); ++at) {
    by_key_.emplace(gone_[at].facts.digest, at);
    if (gone_[at].is_removed) continue;
    for (const std::string& name : names_of(gone_[at].facts)) by_key_.emplace(name, at);
  }
}

// From an admin, or from a crawl of a subfolder.
bool Moves::has_own_roles(const Document& document) const {
  const std::string& from = document.facts.roles_from;
  return from == kByAdmin || (!from.empty() && from != folder_ && is_within(from, folder_));
}

std::vector<const Document*> Moves::find(const std::string& key) const {
  std::vector<const Document*> found;
  for (auto [at, end] = by_key_.equal_range(key); at != end; ++at)
    found.push_back(&gone_[at->second]);
  return found;
}

bool Moves::carry_over(const Document& old, Document& next) const {
  if (gone_.empty() || (!old.is_removed && old.body == next.body)) return true;
  std::vector<const Document*> earlier = find(sha256(next.body));
  const bool is_same_text = !earlier.empty();
  if (!is_same_text && old.is_removed) {
    for (const std::string& name : names_of(next.facts))
      std::ranges::copy(find(name), std::back_inserter(earlier));
  }
  for (const Document* before : earlier) {
    next.audience.exclusions.insert(before->audience.exclusions.begin(),
                                    before->audience.exclusions.end());
    if (replaces_roles_) continue;
    if (before->facts.is_withdrawn) return false;
    if (!has_own_roles(*before) || before->audience.roles.contains(kPublic)) continue;
    next.audience.roles = narrowed(next.audience.roles, before->audience.roles, is_same_text);
    next.facts.roles_from = kByAdmin;
  }
  return true;
}

}  // namespace assay::documents
