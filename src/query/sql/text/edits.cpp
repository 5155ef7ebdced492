#include "query/sql/text/edits.h"

namespace assay::sql {

void Edits::replace(std::string_view part, std::string replacement) {
  changes_[part.data() - text_.data()] = {part.size(), std::move(replacement)};
}

std::string Edits::apply() const {
  std::string changed;
  std::size_t done = 0;
  for (const auto& [start, change] : changes_) {
    if (start < done) continue;
    changed.append(text_.substr(done, start - done)).append(change.second);
    done = start + change.first;
  }
  return changed.append(text_.substr(done));
}

}  // namespace assay::sql
