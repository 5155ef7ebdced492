#pragma once

#include <string>
#include <string_view>

namespace assay {

// A token is a position tied to a `scope`, the text of whatever selects the list. It needs no
// state, so any process can serve the next page.
std::string make_page_token(std::string_view scope, std::string_view position);

// The position, or nothing for an empty token. Throws INVALID_ARGUMENT for another scope's token.
std::string read_page_token(std::string_view scope, std::string_view token);

}  // namespace assay
