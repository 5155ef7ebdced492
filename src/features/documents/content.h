#pragma once

#include <string>
#include <vector>

#include "base/call_context.h"

namespace assay::documents {

inline constexpr std::size_t kMaxBodyBytes = std::size_t{8} << 20U;

inline constexpr const char* kNoText = "It holds no text.";

// A document as text.
struct Content {
  std::string type;   // markdown, text, html or pdf.
  std::string title;  // Empty when it names none.
  std::string body;
  std::vector<std::string> links;  // As they are written.
};

// A file's Content::type, by its extension. Empty for a file of any other type.
std::string type_of(std::string_view name);

// Throws INVALID_ARGUMENT or TOO_LARGE, with the cause alone.
Content read_content(const std::string& type, std::string_view bytes, const CallContext& context);

}  // namespace assay::documents
