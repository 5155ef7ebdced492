#include "features/documents/content.h"

#include <fmt/core.h>

#include <cstring>

#include "base/error.h"
#include "base/json_record.h"
#include "base/text.h"
#include "features/documents/helper.h"
#include "features/documents/html_text.h"
#include "features/documents/passages.h"

namespace assay::documents {
namespace {

constexpr std::size_t kMaxLinks = 500;
constexpr std::size_t kMaxLinkBytes = 500;

// The targets of [text](target), [[target]], [label]: target and [text](<target>).
std::vector<std::string> links_in(std::string_view markdown) {
  std::vector<std::string> links;
  for (const auto& [open, ends] :
       {std::pair("](", ") \n"), {"[[", "]|\n"}, {"]: ", " \n"}, {"](<", ">\n"}}) {
    for (std::size_t at = markdown.find(open);
         at != std::string_view::npos && links.size() < kMaxLinks;
         at = markdown.find(open, at + 2)) {
      const std::string_view ahead = markdown.substr(at + std::strlen(open), kMaxLinkBytes);
      const std::string_view link = ahead.substr(0, ahead.find_first_of(ends));
      if (!link.empty() && link.size() < kMaxLinkBytes) links.emplace_back(link);
    }
  }
  return links;
}

// A document's first heading, or the title in its front matter.
std::string title_in(std::string_view markdown) {
  constexpr std::size_t kTopBytes = 2000;
  const std::vector<std::string> lines = split(utf8_prefix(trim(markdown), kTopBytes), '\n');
  bool is_in_front_matter = false;
  for (std::size_t at = 0; at < lines.size() && !lines[at].starts_with("```"); ++at) {
    std::string_view line = trim(lines[at]);
    if (line == "---") {
      is_in_front_matter = at == 0;
    } else if (is_in_front_matter && consume(line, "title:")) {
      line = trim(line);
      const bool is_quoted = line.size() > 1 && contains(std::string_view("\"'"), line.front());
      return std::string(is_quoted ? line.substr(1, line.size() - 2) : line);
    } else if (!is_in_front_matter &&
               (line.starts_with("# ") || (at > 0 && line.starts_with("===")))) {
      return std::string(line.starts_with('#') ? heading_in(line) : trim(lines[at - 1]));
    }
  }
  return {};
}

}  // namespace

std::string type_of(std::string_view name) {
  const std::string extension = to_lower(name.substr(std::min(name.rfind('.'), name.size())));
  if (is_one_of(extension, {".md", ".markdown", ".mdx"})) return "markdown";
  if (is_one_of(extension, {".txt", ".text", ".rst"})) return "text";
  if (is_one_of(extension, {".html", ".htm"})) return "html";
  return extension == ".pdf" ? "pdf" : "";
}

Content read_content(const std::string& type, std::string_view bytes, const CallContext& context) {
  Content content{type};
  if (type == "pdf") {
    content.body = run_helper(std::array{"pdftotext", "-enc", "UTF-8", "-", "-"}, bytes,
                              kMaxBodyBytes, context);
    std::erase(content.body, '\0');
    if (trim(content.body).empty())
      throw Error(ErrorCode::kInvalidArgument, "It holds no text.", "A scan needs OCR first.");
    bytes = content.body;
  }
  if (bytes.size() > kMaxBodyBytes)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("It is larger than {}.", readable_size(kMaxBodyBytes)), "Split it.");
  if (!is_utf8(bytes) || contains(bytes, '\0'))
    throw Error(ErrorCode::kInvalidArgument, "It is not UTF-8 text.", "Save it as UTF-8.");
  consume(bytes, "\xEF\xBB\xBF");
  if (type == "html") {
    const auto page = json::Record::parse(run_helper(std::array{ASSAY_CHILD_PROGRAM, kHtmlArgument},
                                                     bytes, 2 * kMaxBodyBytes, context));
    content = {type, page.text("title"), page.text("text"), page.texts("links")};
    std::erase_if(content.links,
                  [](const std::string& link) { return link.size() > kMaxLinkBytes; });
    content.links.resize(std::min(content.links.size(), kMaxLinks));
  } else {
    content.body = replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n");
    content.links = links_in(content.body);
  }
  // A soft hyphen would hide its word from a search.
  content.body = replace_all(content.body, "\xC2\xAD", "");
  if (content.title.empty() && type != "pdf" && type != "text")
    content.title = title_in(content.body);
  if (trim(content.body).empty()) throw Error(ErrorCode::kInvalidArgument, kNoText);
  return content;
}

}  // namespace assay::documents
