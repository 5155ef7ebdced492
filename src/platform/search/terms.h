#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::search {

// Takes the next run of letters and digits off `text`; empty at its end. In a script without
// spaces, such as Chinese, each character is a run.
std::string_view take_word(std::string_view& text);

// The word in lower case, without accents.
std::string fold(std::string_view word);
// The folded parts of a word such as userCount or top5. None for a word of one part.
std::vector<std::string> parts_of(std::string_view word);

// The word must be folded, here and for its term, which is its stem.
bool is_filler(std::string_view word);
std::string stem(std::string_view word);

// The terms of `text`, without those of words such as "the".
std::vector<std::string> terms_of(std::string_view text);

}  // namespace assay::search
