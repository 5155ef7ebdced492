#include "features/documents/html_text.h"

#include <gumbo.h>
#include <unistd.h>

#include <span>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

namespace assay::documents {
namespace {

// Gives Markdown's headings and paragraphs, so that passages are cut in the same way.
class Writer {
 public:
  void visit(const GumboNode& node, bool keeps_spaces) {
    // NOLINTBEGIN(cppcoreguidelines-pro-type-union-access): gumbo's tree is of tagged unions.
    if (node.type == GUMBO_NODE_ELEMENT) {
      visit(node.v.element, keeps_spaces);
    } else if (node.type == GUMBO_NODE_TEXT || node.type == GUMBO_NODE_WHITESPACE) {
      write(node.v.text.text, keeps_spaces);
    }
    // NOLINTEND(cppcoreguidelines-pro-type-union-access)
  }

  json::Object result() const {
    return {{"title", trim(title_)}, {"text", trim(text_)}, {"links", links_}};
  }

 private:
  void write(std::string_view text, bool keeps_spaces) {
    for (const char c : text) {
      if (keeps_spaces || !is_space(c)) {
        text_ += c;
      } else if (!text_.empty() && !is_space(text_.back())) {
        text_ += ' ';
      }
    }
  }

  void end_with(std::string_view gap) {
    if (gap.empty() || text_.ends_with("- ")) return;
    while (text_.ends_with(' ')) text_.pop_back();
    while (!text_.empty() && !text_.ends_with(gap)) text_ += '\n';
  }

  static std::string_view gap_around(std::string_view tag) {
    if (is_one_of(tag, {"p", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "table", "ul", "ol", "dl",
                        "blockquote", "section", "article", "header", "footer", "figure", "hr"}))
      return "\n\n";
    return is_one_of(tag, {"div", "br", "li", "tr", "dt", "dd", "caption", "main", "aside", "nav",
                           "address", "figcaption", "summary", "details", "button", "label"})
               ? "\n"
               : "";
  }

  void visit(const GumboElement& element, bool keeps_spaces) {
    const std::string_view tag = gumbo_normalized_tagname(element.tag);
    if (is_one_of(tag, {"script", "style", "noscript", "svg", "iframe", "select"}) ||
        gumbo_get_attribute(&element.attributes, "hidden") != nullptr)
      return;
    if (const GumboAttribute* target = gumbo_get_attribute(&element.attributes, "href");
        target != nullptr && tag == "a")
      links_.emplace_back(target->value);
    const std::string_view gap = gap_around(tag);
    end_with(gap);
    if (tag.size() == 2 && tag[0] == 'h' && is_digit(tag[1]))
      text_ += std::string(tag[1] - '0', '#') + " ";
    if (tag == "li") text_ += "- ";
    if (is_one_of(tag, {"td", "th"}) && !text_.empty() && !text_.ends_with('\n'))
      text_ += text_.ends_with(' ') ? "| " : " | ";
    const std::size_t start = text_.size();
    for (const void* child : std::span(element.children.data, element.children.length))
      visit(*static_cast<const GumboNode*>(child), keeps_spaces || tag == "pre");
    if (tag == "title" && text_.size() >= start) {
      title_ = text_.substr(start);
      text_.resize(start);
    }
    end_with(gap);
  }

  std::string title_;
  std::string text_;
  json::Array links_;
};

}  // namespace

void run_html_reader() {
  const std::string html = read_all(STDIN_FILENO, "the document");
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  Writer writer;
  writer.visit(*gumbo_parse_with_options(&options, html.data(), html.size())->root,
               /*keeps_spaces=*/false);
  write_all(STDOUT_FILENO, json::write(writer.result()), "the document's text");
  _exit(0);
}

}  // namespace assay::documents
