#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "features/reports/tools/context.h"
#include "features/reports/tools/publishing.h"

namespace assay::reports {
namespace {

using mcp::Call;
using Layout = Draft::Layout;

constexpr std::size_t kMaxDraftBytes = std::size_t{4} << 20U;
constexpr std::size_t kMaxCards = 6;

struct WritingArguments {
  std::string title;
  std::string content_markdown;
  std::string deck;
  json::Array summary_numbers;
  std::vector<std::string> authors;
  std::string published_date;
  std::string category;
  std::vector<std::string> points;
  json::Array footnotes;
  std::string hero_image;
  std::string hero_chart_id;
  json::Object cta;
  std::vector<std::string> result_ids;
  bool explain_context = false;
  std::string analysis_id;
};
using WritingArgument = mcp::Argument<WritingArguments>;

// The members of an item as texts, in the order of `keys`. The first two must be there.
std::vector<std::string> texts_of(const json::Value& item, const char* list,
                                  const std::vector<std::string>& keys) {
  const auto unfit = [&] {
    return Error(ErrorCode::kInvalidArgument,
                 fmt::format("{} takes {{{}}}, with the first two given.", list, join(keys, ", ")));
  };
  if (!item.is_object()) throw unfit();
  for (const auto& member : item.get_object()) {
    if (!contains(keys, std::string_view(member.key())))
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{} has no field {}.", list, abbreviate(member.key())),
                  nearest_hint(member.key(), keys));
  }
  std::vector<std::string> texts;
  texts.reserve(keys.size());
  for (const std::string& key : keys) {
    const json::Value& value = json::member(item, key);
    if (value.is_structured() || (value.is_null() && texts.size() < 2)) throw unfit();
    texts.emplace_back(value.is_string() || value.is_null() ? std::string(json::text_of(value))
                                                            : json::write(value));
  }
  return texts;
}

void check_size(std::string_view title, std::size_t text_bytes) {
  if (trim(title).empty() || display_width(title) > 300)
    throw Error(ErrorCode::kInvalidArgument, "title must have 1 to 300 characters.");
  if (text_bytes > kMaxDraftBytes)
    throw Error(ErrorCode::kTooLarge,
                "A report's text has at most " + readable_size(kMaxDraftBytes) + ".", "Split it.");
}

void check_lengths(const WritingArguments& given, Layout layout) {
  check_size(given.title, given.content_markdown.size() + given.hero_image.size());
  if (layout == Layout::kDashboard) return;
  if (trim(given.deck).empty() || display_width(given.deck) > 240)
    throw Error(ErrorCode::kInvalidArgument, "deck must have 1 to 240 characters.");
  const bool is_left_out = given.points.empty() && layout == Layout::kResearch;
  if (!is_left_out && (given.points.size() < 3 || given.points.size() > 6))
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} must hold 3 to 6 items.",
                            layout == Layout::kStory ? "key_points" : "key_takeaways"));
}

Draft draft_of(const WritingArguments& given, Layout layout) {
  check_lengths(given, layout);
  Draft draft{.layout = layout,
              .title = given.title,
              .deck = given.deck,
              .markdown = given.content_markdown,
              .category = given.category,
              .authors = given.authors,
              .published = given.published_date,
              .takeaways = given.points,
              .hero_image = given.hero_image,
              .hero_chart = given.hero_chart_id,
              .result_ids = given.result_ids};
  for (const json::Value& item : given.summary_numbers) {
    const auto texts = texts_of(item, "summary_numbers", {"label", "value", "hint"});
    if (draft.cards.size() < kMaxCards) draft.cards.push_back({texts[0], texts[1], texts[2]});
  }
  for (const json::Value& item : given.footnotes) {
    const auto texts = texts_of(item, "footnotes", {"id", "text"});
    draft.footnotes.emplace_back(texts[0], texts[1]);
  }
  if (!given.cta.empty()) {
    const auto texts = texts_of(given.cta, "cta", {"label", "href"});
    draft.action_label = texts[0];
    draft.action_link = texts[1];
  }
  return draft;
}

void refuse_unverified(const json::Array& unverified) {
  if (unverified.empty()) return;
  std::vector<std::string> figures;
  figures.reserve(unverified.size());
  for (const json::Value& figure : unverified)
    figures.push_back(fmt::format("{} ({})", json::text_of(figure.at("text")),
                                  json::text_of(figure.at("reason"))));
  throw Error(
      ErrorCode::kGateUnmet,
      "No cited result bears out these figures: " + abbreviate(join(figures, "; "), 3000) + ".",
      "Correct them, write {{value:RESULT_ID column}} or {{calc:RESULT_ID formula}}, or name their "
      "results in result_ids.");
}

void add_reviews(const ReportContext& feature, const Submission& report,
                 std::vector<std::string>& limitations) {
  for (const ReportContext::Reviewer& review : feature.reviewers)
    std::ranges::move(review(report), std::back_inserter(limitations));
}

SavedReport keep_report(ReportContext& feature, const Recipe& recipe, Page page,
                        const Tables& tables, std::span<const Gap> gaps, Call& call) {
  if (feature.refuses_unverified) refuse_unverified(page.unverified);
  json::Array unmet;
  for (const Gap& gap : gaps)
    unmet.push_back(json::Object{{"gate", gap.gate}, {"remedy", gap.remedy}});
  tables.cite();
  SavedReport report = feature.reports.save(std::move(page.data),
                                            {{"figures", page.figure_counts},
                                             {"unverified", page.unverified},
                                             {"warnings", json::strings(page.warnings)},
                                             {"limitations", json::strings(page.limitations)},
                                             {"unmet_gates", unmet}},
                                            recipe, call.caller);
  call.trail["report_id"] = report.id;
  call.trail["figures"] = page.figure_counts;
  return report;
}

Page ungated_page(ReportContext& feature, const Draft& draft, Tables& tables,
                  const std::string& analysis_id, const Caller& caller, const Review& review) {
  check_size(draft.title, draft.markdown.size());
  return make_page(draft, Sheet(tables, feature.charts, caller), tables,
                   feature.progress(caller, analysis_id).claims, review);
}

json::Object write_report(ReportContext& feature, Layout layout, const WritingArguments& given,
                          Call& call) {
  const Draft draft = draft_of(given, layout);
  const Progress progress = feature.progress(call.caller, given.analysis_id);
  Tables tables(feature.warehouse, call.caller, call.context);
  std::vector<Gap> gaps;
  std::vector<std::string> limitations;
  Page page = make_page(
      draft, Sheet(tables, feature.charts, call.caller), tables, progress.claims,
      [&](const std::vector<Chart>& charts, bool has_grid) {
        add_reviews(feature, {tables, given.analysis_id, call.caller}, limitations);
        if (feature.rules.are_on())
          gaps = check_report(feature.rules, progress, feature.catalog_counts(call.context),
                              {charts, tables, has_grid});
        for (const Gap& gap : gaps) {
          if (is_limitation(feature.rules, gap) && !contains(limitations, gap.limitation))
            limitations.push_back(gap.limitation);
        }
        return limitations;
      });
  enforce(feature.rules, gaps, call.trail);
  if (given.summary_numbers.size() > kMaxCards)
    page.warnings.push_back(fmt::format("Only the first {} summary_numbers are shown.", kMaxCards));
  return report_reply(
      feature, keep_report(feature, {draft, limitations}, std::move(page), tables, gaps, call),
      call);
}

// The arguments that every layout takes, around its `own`. `directives` describes the Markdown.
std::vector<WritingArgument> report_arguments(const char* directives,
                                              std::vector<WritingArgument> own) {
  own.insert(own.begin(),
             {WritingArgument("title", &WritingArguments::title, "The finding.").required(),
              WritingArgument("content_markdown", &WritingArguments::content_markdown, directives)
                  .required()});
  own.emplace_back("result_ids", &WritingArguments::result_ids,
                   "Further results that typed figures come from.");
  own.push_back(analysis_argument<WritingArguments>());
  return own;
}

std::vector<WritingArgument> essay_arguments(std::vector<WritingArgument> own) {
  own.insert(
      own.begin(),
      {WritingArgument("deck", &WritingArguments::deck,
                       "The standfirst, in at most 240 characters.")
           .required(),
       WritingArgument("authors", &WritingArguments::authors, "For the byline."),
       WritingArgument("published_date", &WritingArguments::published_date, "By default today."),
       WritingArgument("category", &WritingArguments::category, "A label above the title.")});
  return own;
}

}  // namespace

Page preview(ReportContext& feature, const Draft& draft, const std::string& analysis_id,
             const Call& call) {
  Tables tables(feature.warehouse, call.caller, call.context);
  Page page = ungated_page(feature, draft, tables, analysis_id, call.caller,
                           [](const std::vector<Chart>& /*charts*/, bool /*has_grid*/) {
                             return std::vector<std::string>();
                           });
  // The draft may be published long after its results would have expired.
  tables.cite();
  return page;
}

json::Object publish(ReportContext& feature, const Draft& draft, std::string_view reviewer,
                     const std::vector<std::string>& limitations, const std::string& analysis_id,
                     Call& call) {
  Tables tables(feature.warehouse, call.caller, call.context);
  std::vector<std::string> all = limitations;
  Page page =
      ungated_page(feature, draft, tables, analysis_id, call.caller,
                   [&](const std::vector<Chart>& /*charts*/, bool /*has_grid*/) {
                     add_reviews(feature, {tables, analysis_id, call.caller, reviewer}, all);
                     return all;
                   });
  return report_reply(feature,
                      keep_report(feature, {draft, all}, std::move(page), tables, {}, call), call);
}

SavedReport publish_version(ReportContext& feature, const Recipe& recipe,
                            const json::Array& passed_claims, std::span<const std::string> notes,
                            Call& call) {
  check_size(recipe.draft.title, recipe.draft.markdown.size());
  Tables tables(feature.warehouse, call.caller, call.context);
  std::vector<std::string> all(notes.begin(), notes.end());
  all.insert(all.end(), recipe.limitations.begin(), recipe.limitations.end());
  Page page =
      make_page(recipe.draft, Sheet(tables, feature.charts, call.caller), tables, passed_claims,
                [&](const std::vector<Chart>& /*charts*/, bool /*has_grid*/) { return all; });
  return keep_report(feature, recipe, std::move(page), tables, {}, call);
}

void add_writing_tools(mcp::Registry& registry, ReportContext& feature) {
  registry.add(mcp::make_tool<WritingArguments>(
      {.name = "generate_report",
       .title = "Write a report",
       .toolset = "reports",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Save a report as one HTML file. Its claims are checked against the results "
                      "that it cites: correct those in unverified.",
       .example = R"({"title": "Chicago O'Hare has the most departures", "content_markdown": )"
                  R"("O'Hare had {{value:r_8d0bf08efadb608b flights origin=ORD}} )"
                  R"(departures.\n\n{{chart:chart_1}}"})",
       .app_uri = kAppUri},
      report_arguments(
          "Markdown with {{chart:ID}}, {{grid:2}}...{{/grid}}, {{table:RESULT_ID total=true}}, "
          "{{value:RESULT_ID column region=EU format=compact}} (or row=2), {{calc:RESULT_ID "
          "a[region=EU]/sum(a) format=percent}}.",
          {WritingArgument("subtitle", &WritingArguments::deck, "One line."),
           WritingArgument("summary_numbers", &WritingArguments::summary_numbers,
                           "Up to six {label, value, hint}."),
           WritingArgument("explain_context", &WritingArguments::explain_context, "No effect.")}),
      std::bind_front(write_report, std::ref(feature), Layout::kDashboard)));
  registry.add(mcp::make_tool<WritingArguments>(
      {.name = "generate_research_report",
       .title = "Write a research essay",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description =
           "Save a long-form essay, with figures and footnotes. Its numbers are checked as in "
           "generate_report.",
       .example = R"({"title": "Chicago O'Hare has the most departures", "deck": "Where US )"
                  R"(flights left from.", "content_markdown": "O'Hare had )"
                  R"({{value:r_8d0bf08efadb608b flights origin=ORD}} )"
                  R"(departures.\n\n{{figure:chart_1 caption=\"The busiest airports\"}}"})",
       .app_uri = kAppUri},
      report_arguments(
          "As in generate_report, and {{figure:ID caption=\"\" source=\"\"}}, [^id], and the "
          "blocks "
          "{{pullquote}}, {{callout kind=note}} and "
          "{{sidebar title=\"\"}}, each closed by {{/name}}.",
          essay_arguments(
              {WritingArgument("key_takeaways", &WritingArguments::points, "Three to six."),
               WritingArgument("footnotes", &WritingArguments::footnotes, "Each {id, text}.")})),
      std::bind_front(write_report, std::ref(feature), Layout::kResearch)));
  registry.add(mcp::make_tool<WritingArguments>(
      {.name = "generate_case_study_report",
       .title = "Write a scrolling story",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Save a case study whose charts change as the reader scrolls. Its numbers "
                      "are checked as in "
                      "generate_report.",
       .example = R"({"title": "Chicago O'Hare has the most departures", "deck": "Where US )"
                  R"(flights left from.", "key_points": ["O'Hare leads.", "Dallas follows.", )"
                  R"("Atlanta is next."], "content_markdown": "{{scene )"
                  R"(chart=chart_1}}\nO'Hare had {{value:r_8d0bf08efadb608b flights )"
                  R"(origin=ORD}} departures.\n{{/scene}}"})",
       .app_uri = kAppUri},
      report_arguments(
          "As in generate_report, and the blocks {{scene chart=ID side=left}}, {{step chart=ID}} "
          "and "
          "{{reveal}}, each closed by {{/name}}, "
          "{{image src=\"\" caption=\"\"}} and {{cta label=\"\" href=\"\"}}.",
          essay_arguments(
              {WritingArgument("key_points", &WritingArguments::points, "Three to six.").required(),
               WritingArgument("hero_image", &WritingArguments::hero_image,
                               "A data: URL of a picture. Any other becomes a link."),
               WritingArgument("hero_chart_id", &WritingArguments::hero_chart_id,
                               "A chart under the title."),
               WritingArgument("cta", &WritingArguments::cta, "A closing link: {label, href}.")})),
      std::bind_front(write_report, std::ref(feature), Layout::kStory)));
}

}  // namespace assay::reports
