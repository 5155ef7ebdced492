#include "features/reports/page/blocks.h"

#include <fmt/format.h>

#include "base/text.h"
#include "features/reports/page/data_table.h"
#include "features/reports/page/html.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxBlockDepth = 8;

constexpr auto kLoneNames =
    std::to_array<std::string_view>({"table", "chart", "figure", "image", "cta"});
constexpr auto kEnclosingNames = std::to_array<std::string_view>(
    {"grid", "pullquote", "callout", "sidebar", "scene", "step", "reveal"});

Error misplaced(const std::string& message) {
  return {ErrorCode::kInvalidArgument, message,
          "A block such as {{grid:2}} ends with {{/grid}}, and a step stands in a scene."};
}

std::string first_word(const Directive& directive) {
  return directive.words.empty() ? "" : directive.words.front();
}

}  // namespace

bool Blocks::knows(const Directive& directive) {
  std::string_view name = directive.name;
  const bool closes = consume(name, "/");
  return contains(kEnclosingNames, name) || (!closes && contains(kLoneNames, name));
}

std::string Blocks::names() {
  return fmt::format("{}, {}", fmt::join(kLoneNames, ", "), fmt::join(kEnclosingNames, ", "));
}

void Blocks::set_stages(std::vector<Directive>& directives) {
  Directive* scene = nullptr;
  for (Directive& each : directives) {
    if (each.name == "scene") scene = &each;
    const std::string id = each.option("chart");
    if (scene != nullptr && is_one_of(each.name, {"scene", "step"}) && !id.empty() &&
        !contains(scene->words, id))
      scene->words.push_back(id);
  }
}

void Blocks::write(const Directive& directive) {
  const std::string& name = directive.name;
  if (name == "chart" || name == "figure") {
    sheet_.chart(first_word(directive), directive.option("caption"), directive.option("source"));
  } else if (name == "table") {
    write_data_table(sheet_, directive);
  } else if (name == "image") {
    write_image(sheet_, directive.option("src"), directive.option("caption"),
                to_lower(directive.option("full_bleed")) == "true");
  } else if (name == "cta") {
    write_action(sheet_, directive.option("label"), directive.option("href"));
  } else if (name.starts_with('/')) {
    close(name.substr(1));
  } else {
    open(directive);
  }
}

void Blocks::open(const Directive& directive) {
  const std::string& name = directive.name;
  if (open_.size() == kMaxBlockDepth)
    throw misplaced(fmt::format("Blocks are nested deeper than {}.", kMaxBlockDepth));
  std::string closing = "</div>";
  if (name == "grid") {
    const int columns =
        directive.words.empty() ? 2 : parse_number<int>(first_word(directive)).value_or(0);
    if (columns < 1 || columns > 6)
      throw Error(ErrorCode::kInvalidArgument, "A grid has 1 to 6 columns.", "Write {{grid:2}}.");
    sheet_.markup(fmt::format(R"(<div class="grid" data-columns="{}">)", columns));
    has_grid_ = true;
  } else if (name == "pullquote") {
    sheet_.markup(R"(<blockquote class="pullquote">)");
    closing = "</blockquote>";
  } else if (name == "callout" || name == "sidebar") {
    const std::string kind = directive.option("kind");
    sheet_.markup(fmt::format(R"(<aside class="{}" data-kind="{}">)", name,
                              escaped(kind.empty() ? "note" : to_lower(kind))));
    sheet_.element("h3", directive.option("title"));
    closing = "</aside>";
  } else if (name == "scene") {
    sheet_.markup(fmt::format(R"(<section class="scene" data-side="{}"><div class="stage">)",
                              directive.option("side") == "right" ? "right" : "left"));
    for (const std::string& id : directive.words) sheet_.chart(id);
    sheet_.markup(R"(</div><div class="steps">)");
    closing = "</div></section>";
  } else if (name == "step") {
    if (open_.empty() || open_.back().first != "scene")
      throw misplaced("A {{step}} stands outside a scene.");
    const std::string chart = directive.option("chart");
    sheet_.markup(fmt::format(R"(<div class="step"{} data-state="{}">)",
                              chart.empty() ? "" : " data-chart=\"" + escaped(chart) + "\"",
                              escaped(directive.option("state"))));
  } else {
    sheet_.markup(R"(<div class="reveal">)");
  }
  open_.emplace_back(name, std::move(closing));
}

void Blocks::close(const std::string& name) {
  if (open_.empty() || open_.back().first != name)
    throw misplaced(
        "{{/" + name + "}} closes " +
        (open_.empty() ? "nothing." : "nothing, while " + open_.back().first + " is open."));
  sheet_.markup(open_.back().second);
  open_.pop_back();
}

void Blocks::finish() const {
  if (!open_.empty()) throw misplaced("A {{" + open_.back().first + "}} is not closed.");
}

void write_image(Sheet& sheet, std::string_view address, std::string_view caption,
                 bool is_full_bleed) {
  sheet.markup(is_full_bleed ? R"(<figure class="image" data-full-bleed>)"
                             : R"(<figure class="image">)");
  if (is_inline_image(address)) {
    sheet.markup(fmt::format(R"(<img src="{}" alt="{}">)", escaped(address), escaped(caption)));
  } else {
    sheet.warn(
        "A report works offline, so it shows only pictures in data: addresses. Another became a "
        "link, or was left out.");
    if (is_safe_link(address))
      sheet.markup(fmt::format(R"(<a href="{}" rel="noopener noreferrer">Open the picture</a>)",
                               escaped(address)));
  }
  sheet.element("figcaption", caption);
  sheet.markup("</figure>");
}

void write_action(Sheet& sheet, std::string_view label, std::string_view address) {
  sheet.markup(R"(<p class="cta">)");
  sheet.element(is_safe_link(address)
                    ? fmt::format(R"(a href="{}" rel="noopener noreferrer")", escaped(address))
                    : "span",
                label);
  sheet.markup("</p>");
}

}  // namespace assay::reports
