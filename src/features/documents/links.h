#pragma once

#include "features/documents/shard_cache.h"

namespace assay::documents {

// The links between the documents of one view. A link to a document outside the view leads nowhere.
class Links {
 public:
  using Entry = Shard::Entry;

  explicit Links(const View& view);

  // A lookup returns null when no document has that id, or that title in any letter case.
  const Entry* with_id(std::int64_t id) const;
  const Entry* titled(std::string_view title) const;

  std::vector<const Entry*> from(const Entry& entry) const;
  std::vector<const Entry*> to(const Entry& entry) const;

 private:
  const Entry* target_of(const Entry& entry, const std::string& link) const;

  std::vector<const Entry*> entries_;
  search::TextMap<const Entry*> by_uri_;
  search::TextMap<const Entry*> by_title_;
};

}  // namespace assay::documents
