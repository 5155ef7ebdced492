#pragma once

#include <map>

#include "base/json.h"
#include "platform/watched_files/load_pass.h"

namespace assay::semantic {

// A registry's semantic_docs_index.json.
class DocsIndex {
 public:
  // Reads the first of `choices` that is there. The index is empty when none is.
  DocsIndex(watched_files::LoadPass& pass, const std::vector<watched_files::Location>& choices);

  // {title, keywords, path, html} for such as ("metric", "revenue"). Null when there is none.
  json::Value page(std::string_view type, std::string_view name, const CallContext& context) const;

 private:
  struct Page {
    std::string title;
    std::string path;
    std::vector<std::string> keywords;
  };

  std::optional<watched_files::Location> place_;
  std::map<std::string, Page> pages_;
};

}  // namespace assay::semantic
