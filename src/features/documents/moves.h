#pragma once

#include "base/file.h"
#include "features/documents/library.h"

namespace assay::documents {

// Keeps what was decided for a document when its file is moved or renamed. For one crawl.
class Moves {
 public:
  // Notes the documents whose files are gone, and that a crawl of `folder` would have left alone.
  Moves(const Library& library, const fs::path& folder, bool replaces_roles);

  // Narrows the audience of `next`, which replaces `old`, by each missing document that it may have
  // been. Returns false when an admin had removed that document.
  bool carry_over(const Document& old, Document& next) const;

 private:
  bool has_own_roles(const Document& document) const;
  std::vector<const Document*> find(const std::string& key) const;

  fs::path folder_;
  bool replaces_roles_;
  std::vector<Document> gone_;
  std::multimap<std::string, std::size_t> by_key_;  // Places in gone_.
};

}  // namespace assay::documents
