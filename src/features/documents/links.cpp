#include "features/documents/links.h"

#include "base/file.h"
#include "base/text.h"
#include "base/url.h"

namespace assay::documents {

Links::Links(const View& view) : entries_(view.entries()) {
  for (const Entry* entry : entries_) {
    if (!entry->facts.uri.empty()) by_uri_.emplace(entry->facts.uri, entry);
    by_title_.emplace(to_lower(entry->facts.title), entry);
  }
  // A wiki links by the file's name.
  for (const Entry* entry : entries_) {
    if (!entry->facts.uri.empty())
      by_title_.emplace(to_lower(fs::path(entry->facts.uri).stem().string()), entry);
  }
}

const Links::Entry* Links::with_id(std::int64_t id) const {
  const auto found = std::ranges::find(entries_, id, &Entry::id);
  return found == entries_.end() ? nullptr : *found;
}

const Links::Entry* Links::titled(std::string_view title) const {
  const auto found = by_title_.find(to_lower(trim(title)));
  return found == by_title_.end() ? nullptr : found->second;
}

const Links::Entry* Links::target_of(const Entry& entry, const std::string& link) const {
  const std::string written = link.substr(0, link.find('#'));
  if (written.empty()) return nullptr;
  const std::string path = percent_decode(written).value_or(written);
  const std::string& own = entry.facts.uri;
  // A URL's scheme and host are no part of its path.
  const std::size_t scheme = own.find("://");
  const std::size_t start =
      scheme == std::string::npos ? 0 : std::min(own.find('/', scheme + 3), own.size());
  const fs::path beside = fs::path(own.substr(start)).parent_path() / path;
  for (const std::string& uri :
       {own.substr(0, start) + beside.lexically_normal().string(), written, path}) {
    if (const auto found = by_uri_.find(uri); found != by_uri_.end()) return found->second;
  }
  return titled(path);
}

std::vector<const Links::Entry*> Links::from(const Entry& entry) const {
  std::vector<const Entry*> targets;
  for (const std::string& link : entry.facts.links) {
    const Entry* target = target_of(entry, link);
    if (target != nullptr && target != &entry && !contains(targets, target))
      targets.push_back(target);
  }
  return targets;
}

std::vector<const Links::Entry*> Links::to(const Entry& entry) const {
  std::vector<const Entry*> sources;
  for (const Entry* other : entries_) {
    if (contains(from(*other), &entry)) sources.push_back(other);
  }
  return sources;
}

}  // namespace assay::documents
