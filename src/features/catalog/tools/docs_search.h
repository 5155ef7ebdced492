#pragma once

#include "features/catalog/finder/finder.h"
#include "features/catalog/reference/docs.h"

namespace assay::catalog {

// Docs as callers may know them: without the pages of private models, or their names.
class ShownDocs {
 public:
  ShownDocs(Finder& finder, watched_files::Watched<Docs>& docs, const CallContext& context);

  std::vector<const Section*> sections() const;
  // Every match, best first.
  std::vector<search::Match> search(const std::string& query,
                                    std::vector<std::string>& warnings) const;
  // {title, location, snippet, score}
  json::Object describe(const search::Match& match, const std::string& query) const;
  std::string scrub(std::string_view text) const { return hidden_->scrub(text); }

 private:
  bool is_shown(const Section& section) const;

  Finder& finder_;
  CallContext context_;
  std::shared_ptr<const Docs> docs_;
  std::shared_ptr<const warehouse::PrivateTables> hidden_;
};

// The three sections that best fit `query`, if there are docs. A failure becomes a warning.
json::Array top_docs(Finder& finder, watched_files::Watched<Docs>* docs, const std::string& query,
                     std::vector<std::string>& warnings, const CallContext& context);

}  // namespace assay::catalog
