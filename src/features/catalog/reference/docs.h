#pragma once

#include <span>
#include <string>
#include <vector>

#include "platform/search/vectors/embeddings.h"
#include "platform/watched_files/load_pass.h"

namespace assay::catalog {

struct Section {
  std::string_view page() const { return std::string_view(location).substr(0, location.find('#')); }

  std::string location;  // Such as "guides/revenue.md#refunds".
  std::string title;
  std::string text;
};

// The sections of a Markdown page, split at its headings.
std::vector<Section> split_markdown(const std::string& page, std::string_view text);

// Reference text, in its reading order.
struct Docs {
  // Reads a folder of Markdown and text files, one such file, a MkDocs search_index.json or a
  // semantic_docs_index.json.
  static Docs read(watched_files::LoadPass& pass, const watched_files::Location& location);

  std::vector<Section> sections;
  search::Index index;
  std::unique_ptr<search::DocumentVectors> vectors = std::make_unique<search::DocumentVectors>();
};

}  // namespace assay::catalog
