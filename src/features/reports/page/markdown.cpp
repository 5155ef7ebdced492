#include "features/reports/page/markdown.h"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>
#include <fmt/core.h>

#include <mutex>

#include "base/hash.h"
#include "base/text.h"
#include "features/reports/page/html.h"

namespace assay::reports {
namespace {

using Document = std::unique_ptr<cmark_node, decltype(&cmark_node_free)>;

constexpr std::size_t kLongestDirective = 600'000;
constexpr int kMaxDepth = 64;

// The line `at`, and the further lines of a long table or calc that it leaves open. Moves `at` to
// the last of them.
std::string with_rest_of_directive(const std::vector<std::string>& lines, std::size_t& at) {
  const std::size_t open = lines[at].rfind("{{");
  if (open == std::string::npos || lines[at].find("}}", open) != std::string::npos ||
      !is_one_of(Directive::parse(lines[at].substr(open + 2, 20)).name, {"table", "calc"}))
    return lines[at];
  std::string whole = lines[at];
  for (std::size_t next = at + 1; next < lines.size() && !trim(lines[next]).empty(); ++next) {
    const std::size_t close = lines[next].find("}}");
    if (lines[next].find("{{") < close) break;
    whole += " " + lines[next];
    if (close == std::string::npos) continue;
    at = next;
    return whole;
  }
  return lines[at];
}

// The length of the code span that `line` starts with, or of its backticks if none closes it.
std::size_t code_span_length(std::string_view line) {
  const auto run_at = [&](std::size_t at) {
    return std::min(line.find_first_not_of('`', at), line.size()) - at;
  };
  const std::size_t ticks = run_at(0);
  for (std::size_t at = line.find('`', ticks); at != std::string_view::npos;
       at = line.find('`', at + run_at(at))) {
    if (run_at(at) == ticks) return at + ticks;
  }
  return ticks;
}

// Markdown would read a directive's underscores and bars. So each is taken out before the parse,
// and a mark that no author can know stands in its place.
class Lifted {
 public:
  explicit Lifted(std::string_view markdown) {
    std::string fence;
    const std::vector<std::string> lines = split(markdown, '\n');
    for (std::size_t at = 0; at < lines.size(); ++at) {
      const std::string& line = lines[at];
      const std::string_view start = trim(line);
      const bool is_fence = start.starts_with("```") || start.starts_with("~~~");
      if (fence.empty() && !is_fence) {
        lift(with_rest_of_directive(lines, at));
      } else {
        text += line;
      }
      if (is_fence)
        fence = fence.empty() ? start.substr(0, 3) : start.starts_with(fence) ? "" : fence;
      text += '\n';
    }
    Blocks::set_stages(blocks);
  }

  // The block that `literal` stands for, if any.
  const Directive* block(std::string_view literal) const {
    literal = trim(literal);
    const auto at = consume(literal, "<!--" + mark_)
                        ? parse_number<std::size_t>(consume_digits(literal))
                        : std::nullopt;
    return at ? &blocks.at(*at) : nullptr;
  }

  // `literal` with each directive that is no block as it was written.
  std::string restore(std::string_view literal) const {
    std::string whole;
    for (std::size_t at = literal.find(mark_); at != std::string_view::npos;
         at = literal.find(mark_)) {
      whole += literal.substr(0, at);
      literal.remove_prefix(at + mark_.size());
      const auto position = parse_number<std::size_t>(consume_digits(literal));
      if (consume(literal, "z") && position) whole += values_.at(*position);
    }
    return whole += literal;
  }

  std::string text;
  std::vector<Directive> blocks;

 private:
  void lift(std::string_view line) {
    for (std::size_t at = line.find_first_of("`{"); at != std::string_view::npos;
         at = line.find_first_of("`{")) {
      text += line.substr(0, at);
      line.remove_prefix(at);
      const bool is_directive = line.starts_with("{{");
      const std::size_t close = is_directive ? line.substr(0, kLongestDirective).find("}}") : 0;
      if (close == std::string_view::npos) break;
      const std::size_t length = is_directive          ? close + 2
                                 : line.front() == '`' ? code_span_length(line)
                                                       : 1;
      text += is_directive ? stand_in(line.substr(0, length)) : std::string(line.substr(0, length));
      line.remove_prefix(length);
    }
    text += line;
  }

  std::string stand_in(std::string_view written) {
    Directive directive = Directive::parse(written.substr(2, written.size() - 4));
    if (!Blocks::knows(directive)) {
      values_.emplace_back(written);
      return fmt::format("{}{}z", mark_, values_.size() - 1);
    }
    blocks.push_back(std::move(directive));
    return fmt::format("\n\n<!--{}{}-->\n\n", mark_, blocks.size() - 1);
  }

  std::string mark_ = random_id("m") + "x";
  std::vector<std::string> values_;
};

Document parse(const std::string& markdown) {
  static std::once_flag registered;
  std::call_once(registered, cmark_gfm_core_extensions_ensure_registered);
  const std::unique_ptr<cmark_parser, decltype(&cmark_parser_free)> parser(
      cmark_parser_new(CMARK_OPT_VALIDATE_UTF8 | CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE),
      cmark_parser_free);
  for (const char* name : {"table", "strikethrough", "autolink", "tasklist"})
    cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(name));
  cmark_parser_feed(parser.get(), markdown.data(), markdown.size());
  Document document(cmark_parser_finish(parser.get()), cmark_node_free);
  cmark_consolidate_text_nodes(document.get());
  return document;
}

std::string_view text_or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

using Role = claims::Text::Role;

class Writer {
 public:
  Writer(Sheet& sheet, Blocks& blocks, const Lifted& lifted,
         const std::vector<std::string>& note_ids)
      : sheet_(sheet), blocks_(blocks), lifted_(lifted), note_ids_(note_ids) {}

  void children(cmark_node* node, int depth) {
    if (depth > kMaxDepth)
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("The Markdown is nested deeper than {}.", kMaxDepth),
                  "Flatten its lists and quotes.");
    for (cmark_node* child = cmark_node_first_child(node); child != nullptr;
         child = cmark_node_next(child))
      write(child, depth + 1);
  }

 private:
  std::string literal(cmark_node* node) const {
    return lifted_.restore(text_or_empty(cmark_node_get_literal(node)));
  }

  void wrap(std::string_view tag, cmark_node* node, int depth) {
    sheet_.markup(fmt::format("<{}>", tag));
    children(node, depth);
    sheet_.markup(fmt::format("</{}>", tag.substr(0, tag.find(' '))));
  }

  void passage(std::string_view tag, cmark_node* node, int depth, Role role) {
    sheet_.end_passage(role);
    wrap(tag, node, depth);
    sheet_.end_passage();
  }

  void text(std::string_view words) {
    for (std::size_t at = words.find("[^"); at != std::string_view::npos;
         at = words.find("[^", at + 1)) {
      const std::size_t close = words.substr(0, at + 100).find(']', at);
      const auto id = close == std::string_view::npos
                          ? note_ids_.end()
                          : std::ranges::find(note_ids_, words.substr(at + 2, close - at - 2));
      if (id == note_ids_.end()) continue;
      sheet_.prose(words.substr(0, at));
      sheet_.markup(fmt::format(R"(<sup class="note"><a href="#note-{0}">{0}</a></sup>)",
                                id - note_ids_.begin() + 1));
      words.remove_prefix(close + 1);
      at = std::string_view::npos;
    }
    sheet_.prose(words);
  }

  // A number in backticks is still a claim.
  void code(const std::string& words) {
    sheet_.markup("<code>");
    // A figure or the name of a row or column is part of its sentence, even when set as code.
    const bool is_name =
        std::ranges::all_of(words, [](char c) { return is_word_char(c) || c == '-'; });
    if (is_name ||
        (std::ranges::count_if(words, is_letter) <= 1 && words.find("{{") == std::string::npos)) {
      sheet_.prose(words);
    } else {
      sheet_.verbatim(words);
    }
    sheet_.markup("</code>");
  }

  void link(cmark_node* node, int depth, bool is_image) {
    const std::string address = lifted_.restore(text_or_empty(cmark_node_get_url(node)));
    cmark_node* first = cmark_node_first_child(node);
    const std::string words = first == nullptr ? "" : literal(first);
    if (is_image && is_inline_image(address))
      return sheet_.markup(
          fmt::format(R"(<img src="{}" alt="{}">)", escaped(address), escaped(words)));
    if (is_image)
      sheet_.warn(
          "A report works offline, so it shows only pictures in data: addresses. Another became a "
          "link, or was left out.");
    if (!is_safe_link(address)) return children(node, depth);
    sheet_.markup(fmt::format(R"(<a href="{}" rel="noopener noreferrer">)", escaped(address)));
    if (address.ends_with(words) && contains(words, '/')) {
      sheet_.verbatim(words);
    } else {
      children(node, depth);
    }
    sheet_.markup("</a>");
  }

  void table(cmark_node* node, int depth) {
    const std::uint8_t* alignments = cmark_gfm_extensions_get_table_alignments(node);
    sheet_.markup(R"(<div class="table" tabindex="0"><table>)");
    for (cmark_node* row = cmark_node_first_child(node); row != nullptr;
         row = cmark_node_next(row)) {
      const bool is_header = row == cmark_node_first_child(node);
      sheet_.end_passage(is_header ? Role::kTableHeader : Role::kTableRow);
      sheet_.markup(is_header ? "<thead><tr>" : "<tr>");
      std::size_t at = 0;
      for (cmark_node* cell = cmark_node_first_child(row); cell != nullptr;
           cell = cmark_node_next(cell), ++at) {
        const char* align = alignments[at] == 'r'   ? R"( align="right")"
                            : alignments[at] == 'c' ? R"( align="center")"
                                                    : "";
        wrap((is_header ? "th" : "td") + std::string(align), cell, depth);
        sheet_.gap();
      }
      sheet_.markup(is_header ? "</tr></thead><tbody>" : "</tr>");
    }
    sheet_.markup("</tbody></table></div>");
    sheet_.end_passage();
  }

  void extension(cmark_node* node, int depth) {
    const std::string_view name = cmark_node_get_type_string(node);
    if (name == "table") return table(node, depth);
    wrap(name == "strikethrough" ? "del" : "span", node, depth);
  }

  void item(cmark_node* node, int depth) {
    const bool is_task = std::string_view(cmark_node_get_type_string(node)) == "tasklist";
    sheet_.markup(!is_task ? "<li>"
                  : cmark_gfm_extensions_get_tasklist_item_checked(node)
                      ? R"(<li><input type="checkbox" disabled checked> )"
                      : R"(<li><input type="checkbox" disabled> )");
    children(node, depth);
    sheet_.markup("</li>");
  }

  void paragraph(cmark_node* node, int depth) {
    cmark_node* list = cmark_node_parent(cmark_node_parent(node));
    const bool is_tight = list != nullptr && cmark_node_get_type(list) == CMARK_NODE_LIST &&
                          cmark_node_get_list_tight(list) != 0;
    const bool is_item = cmark_node_get_type(cmark_node_parent(node)) == CMARK_NODE_ITEM;
    passage(is_tight ? "span" : "p", node, depth, is_item ? Role::kListItem : Role::kProse);
  }

  void write(cmark_node* node, int depth) {
    switch (cmark_node_get_type(node)) {
      case CMARK_NODE_TEXT:
      case CMARK_NODE_HTML_INLINE: return text(literal(node));
      case CMARK_NODE_HTML_BLOCK:
        if (const Directive* block = lifted_.block(text_or_empty(cmark_node_get_literal(node))))
          return blocks_.write(*block);
        return sheet_.element("p", literal(node));
      case CMARK_NODE_SOFTBREAK: return sheet_.prose(" ");
      case CMARK_NODE_LINEBREAK: sheet_.gap(); return sheet_.markup("<br>");
      case CMARK_NODE_CODE: return code(literal(node));
      case CMARK_NODE_CODE_BLOCK:
        return sheet_.markup("<pre tabindex=\"0\"><code>" + escaped(literal(node)) +
                             "</code></pre>");
      case CMARK_NODE_THEMATIC_BREAK: return sheet_.markup("<hr>");
      case CMARK_NODE_PARAGRAPH: return paragraph(node, depth);
      // The title is the page's one h1.
      case CMARK_NODE_HEADING:
        return passage(fmt::format("h{}", std::max(2, cmark_node_get_heading_level(node))), node,
                       depth, Role::kHeading);
      case CMARK_NODE_BLOCK_QUOTE: return wrap("blockquote", node, depth);
      case CMARK_NODE_LIST:
        return wrap(cmark_node_get_list_type(node) == CMARK_BULLET_LIST
                        ? "ul"
                        : fmt::format(R"(ol start="{}")", cmark_node_get_list_start(node)),
                    node, depth);
      case CMARK_NODE_ITEM: return item(node, depth);
      case CMARK_NODE_EMPH: return wrap("em", node, depth);
      case CMARK_NODE_STRONG: return wrap("strong", node, depth);
      case CMARK_NODE_LINK: return link(node, depth, /*is_image=*/false);
      case CMARK_NODE_IMAGE: return link(node, depth, /*is_image=*/true);
      default: return extension(node, depth);
    }
  }

  Sheet& sheet_;
  Blocks& blocks_;
  const Lifted& lifted_;
  const std::vector<std::string>& note_ids_;
};

void write_one(Sheet& sheet, Blocks& blocks, std::string_view markdown,
               const std::vector<std::string>& note_ids) {
  const Lifted lifted(markdown);
  Writer(sheet, blocks, lifted, note_ids).children(parse(lifted.text).get(), 0);
  blocks.finish();
}

}  // namespace

void write_markdown(Sheet& sheet, Blocks& blocks, std::string_view markdown,
                    std::span<const std::pair<std::string, std::string>> notes) {
  std::vector<std::pair<std::string, std::string>> all(notes.begin(), notes.end());
  // "[^id]: text" on a line of its own is one more.
  std::string body;
  bool is_in_fence = false;
  bool is_in_note = false;
  for (const std::string& line : split(markdown, '\n')) {
    if (trim(line).starts_with("```") || trim(line).starts_with("~~~")) is_in_fence = !is_in_fence;
    const std::size_t end =
        !is_in_fence && line.starts_with("[^") ? line.find("]:") : std::string::npos;
    is_in_note = is_in_note && (trim(line).empty() || is_space(line.front()));
    if (end != std::string::npos) {
      all.emplace_back(line.substr(2, end - 2), trim(std::string_view(line).substr(end + 2)));
      is_in_note = true;
    } else if (is_in_note) {
      all.back().second += "\n" + std::string(trim(line));
      body += trim(line).empty() ? "\n" : "";
    } else {
      body += line + "\n";
    }
  }
  constexpr std::size_t kMaxNotes = 500;
  if (all.size() > kMaxNotes)
    throw Error(ErrorCode::kTooLarge, fmt::format("A report has at most {} footnotes.", kMaxNotes),
                "Leave some out.");
  std::vector<std::string> ids;
  ids.reserve(all.size());
  for (const auto& [id, text] : all) ids.push_back(id);
  write_one(sheet, blocks, body, ids);
  if (all.empty()) return;
  sheet.markup(R"(<section class="footnotes"><ol>)");
  for (std::size_t at = 0; at < all.size(); ++at) {
    sheet.markup(fmt::format(R"(<li id="note-{}">)", at + 1));
    write_one(sheet, blocks, all[at].second, ids);
    sheet.markup("</li>");
  }
  sheet.markup("</ol></section>");
}

}  // namespace assay::reports
