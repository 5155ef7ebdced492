#include "documents/content.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/json_record.h"
#include "base/text.h"
#include "documents/helper.h"
#include "documents/html_text.h"
#include "documents/passages.h"

namespace assay::documents {
namespace {

constexpr std::size_t kMaxLinks = 500;
constexpr std::size_t kMaxLinkBytes = 500;

// Those of [text](target) and [[target]].
std::vector<std::string> links_in(std::string_view markdown) {
  std::vector<std::string> links;
  for (const auto& [open, ends] : {std::pair("](", ") \n"), {"[[", "]|\n"}}) {
    for (std::size_t at = markdown.find(open);
         at != std::string_view::npos && links.size() < kMaxLinks;
         at = markdown.find(open, at + 2)) {
      const std::string_view ahead = markdown.substr(at + 2, kMaxLinkBytes);
      const std::size_t end = ahead.find_first_of(ends);
      if (end != std::string_view::npos && end > 0) links.emplace_back(ahead.substr(0, end));
    }
  }
  return links;
}

// Its first heading, or the title in its front matter.
std::string title_in(std::string_view markdown) {
  constexpr std::size_t kTopBytes = 2000;
  for (const std::string& line : split(utf8_prefix(markdown, kTopBytes), '\n')) {
    std::string_view rest = line;
    if (line.starts_with("```")) break;
    if (line.starts_with("# ")) return std::string(heading_in(line));
    if (!markdown.starts_with("---\n") || !consume(rest, "title:")) continue;
    rest = trim(rest);
    const bool is_quoted = rest.size() > 1 && contains(std::string_view("\"'"), rest.front());
    return std::string(is_quoted ? rest.substr(1, rest.size() - 2) : rest);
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

Content read_content(const std::string& type, std::string_view bytes, const Control& control) {
  Content content{type};
  if (type == "pdf") {
    content.body = run_helper(std::array{"pdftotext", "-enc", "UTF-8", "-", "-"}, bytes,
                              kMaxBodyBytes, control);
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
    const auto page = json::Record::parse(
        run_helper(std::array{"/proc/self/exe", kHtmlArgument}, bytes, 2 * kMaxBodyBytes, control));
    content = {type, page.text("title"), page.text("text"), page.texts("links")};
    std::erase_if(content.links,
                  [](const std::string& link) { return link.size() > kMaxLinkBytes; });
    content.links.resize(std::min(content.links.size(), kMaxLinks));
  } else {
    content.body = replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n");
    content.links = links_in(content.body);
  }
  if (content.title.empty() && type != "pdf" && type != "text")
    content.title = title_in(content.body);
  if (trim(content.body).empty()) throw Error(ErrorCode::kInvalidArgument, "It holds no text.");
  return content;
}

}  // namespace assay::documents
