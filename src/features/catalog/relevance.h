#pragma once

#include <span>
#include <vector>

#include "features/catalog/catalog.h"

namespace assay::catalog {

// The entries' scores for `query`. `columns` are the query's scores in the catalog's column index.
search::Scores score_entries(const Catalog& catalog, const search::Query& query,
                             const search::Scores& columns);

struct Hit {
  const Catalog* catalog;
  const Entry* entry;
  float score = 0;
  std::size_t touches = 0;
};

// Sorts `hits` best first. Near the top, a hit that is much like a better one loses some of its
// score, so that a model's copies at each grain and layer do not crowd out other answers.
void rank_with_variety(std::vector<Hit>& hits);

}  // namespace assay::catalog
