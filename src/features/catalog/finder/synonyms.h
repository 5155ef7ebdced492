#pragma once

#include "platform/search/thesaurus.h"
#include "platform/watched_files/load_pass.h"

namespace assay::catalog {

// Reads YAML in which each key has the phrases that mean the same. Throws UNAVAILABLE.
search::Thesaurus read_synonyms(const watched_files::Artifact& artifact);

}  // namespace assay::catalog
