#include "base/text.h"
#include "query/files/text/json_reader.h"

namespace assay::files {
namespace {

// Without a comma between them, "}" and "{" can only be the end and the start of documents. So the
// text before the last such line end needs no scan, unless it may be within a comment.
std::size_t last_start_of_document(std::string_view text) {
  const std::size_t line_end = text.rfind("\n{");
  if (line_end == std::string_view::npos) return 0;
  const std::string_view before = trim(text.substr(0, line_end));
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  if (!line.starts_with('{') || !line.ends_with('}')) return 0;
  for (std::size_t slashes = line.find("//"); slashes != std::string_view::npos;
       slashes = line.find("//", slashes + 2)) {
    if (std::ranges::count(line.substr(0, slashes), '"') % 2 == 0) return 0;
  }
  for (std::size_t star = before.find('*', 1); star != std::string_view::npos;
       star = before.find('*', star + 1)) {
    if (before[star - 1] == '/') return 0;
  }
  return line_end + 1;
}

// The last byte of the string or comment that starts at `at`. A line end breaks a string.
std::size_t end_of_string_or_comment(std::string_view text, std::size_t at) {
  if (text[at] == '"') {
    for (++at; at < text.size() && text[at] != '"' && text[at] != '\n';)
      at += text[at] == '\\' ? 2 : 1;
    return at;
  }
  if (text.substr(at, 2) == "//") return std::min(text.find('\n', at), text.size()) - 1;
  if (text.substr(at, 2) == "/*") return std::min(text.find("*/", at + 2), text.size()) + 1;
  return at;
}

}  // namespace

std::size_t JsonCutter::whole_records(std::string_view text) {
  std::size_t whole = is_in_array || splits_arrays ? 0 : last_start_of_document(text);
  bool is_among_items = is_in_array;
  std::int64_t depth = is_in_array ? 1 : 0;
  for (std::size_t at = whole; at < text.size(); ++at) {
    bool ends_record = false;
    switch (text[at]) {
      case '"':
      case '/': at = end_of_string_or_comment(text, at); break;
      case '[':
      case '{':
        if (depth++ == 0) is_among_items = splits_arrays && text[at] == '[';
        break;
      case ']':
      case '}': ends_record = --depth <= 0; break;
      case '\n': ends_record = depth <= 0; break;
      case ',': ends_record = depth == 1 && is_among_items; break;
      default: break;
    }
    if (!ends_record) continue;
    whole = at + 1;
    is_in_array = depth > 0;
  }
  return whole;
}

}  // namespace assay::files
