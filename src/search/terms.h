#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::search {

// The words of `text` as the index keeps them: identifiers split at '_' and at capitals, in lower
// case, stemmed, and without words such as "the".
std::vector<std::string> terms_of(std::string_view text);

}  // namespace assay::search
