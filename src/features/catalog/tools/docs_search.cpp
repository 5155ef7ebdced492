#include "features/catalog/tools/docs_search.h"

#include "features/catalog/tools/replies.h"
#include "platform/search/terms.h"

namespace assay::catalog {
namespace {

constexpr std::size_t kSnippetBytes = 240;

// From the first sentence that has the most of the query's words.
std::string_view best_passage(std::string_view text, const std::string& query) {
  constexpr std::size_t kSearchedBytes = 8000;
  const std::vector<std::string> wanted = search::terms_of(query);
  std::string_view best = text;
  std::ptrdiff_t most = 0;
  for (std::string_view rest = text; !rest.empty() && text.size() - rest.size() < kSearchedBytes;) {
    const std::string_view sentence = rest.substr(0, std::min(rest.find('\n'), rest.find(". ")));
    const std::vector<std::string> terms = search::terms_of(sentence.substr(0, kSnippetBytes));
    const auto count = std::ranges::count_if(
        wanted, [&](const std::string& term) { return contains(terms, term); });
    if (count > most) best = rest;
    most = std::max(most, count);
    rest.remove_prefix(std::min(rest.size(), sentence.size() + 1));
  }
  return best;
}

}  // namespace

ShownDocs::ShownDocs(Finder& finder, watched_files::Watched<Docs>& docs, const CallContext& context)
    : finder_(finder),
      context_(context),
      docs_(docs.current(context)),
      hidden_(finder.private_tables(context)) {}

bool ShownDocs::is_shown(const Section& section) const {
  return hidden_->empty() ||
         (scrub(section.location) == section.location && scrub(section.title) == section.title);
}

std::vector<const Section*> ShownDocs::sections() const {
  std::vector<const Section*> shown;
  for (const Section& section : docs_->sections) {
    if (is_shown(section)) shown.push_back(&section);
  }
  return shown;
}

std::vector<search::Match> ShownDocs::search(const std::string& query,
                                             std::vector<std::string>& warnings) const {
  search::Scores scores =
      finder_.read(query, std::array{&docs_->index}, {}, context_).score(docs_->index);
  if (search::Embeddings* embeddings = finder_.inputs().embeddings;
      embeddings != nullptr && !trim(query).empty()) {
    const auto text_of = [this](std::size_t at) {
      const Section& section = docs_->sections[at];
      return is_shown(section) ? scrub(section.title + "\n" + section.text) : "";
    };
    auto warning = embeddings->blend(
        query, std::array{search::Embeddings::Documents{*docs_->vectors, text_of, scores}},
        context_);
    if (warning && !contains(warnings, *warning)) warnings.push_back(std::move(*warning));
  }
  std::vector<search::Match> matches = search::ranked(scores);
  std::erase_if(matches, [this](const search::Match& match) {
    return !is_shown(docs_->sections[match.document]);
  });
  return matches;
}

json::Object ShownDocs::describe(const search::Match& match, const std::string& query) const {
  const Section& section = docs_->sections.at(match.document);
  return {{"title", brief(section.title, kSnippetBytes)},
          {"location", section.location},
          {"snippet", brief(best_passage(scrub(section.text), query), kSnippetBytes)},
          {"score", rounded(match.score)}};
}

json::Array top_docs(Finder& finder, watched_files::Watched<Docs>* docs, const std::string& query,
                     std::vector<std::string>& warnings, const CallContext& context) {
  json::Array top;
  if (docs == nullptr) return top;
  try {
    const ShownDocs shown(finder, *docs, context);
    for (const search::Match& match : shown.search(query, warnings)) {
      if (top.size() == 3) break;
      top.push_back(shown.describe(match, query));
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    warnings.push_back(std::string("The docs were not searched. ") + error.what());
  }
  return top;
}

}  // namespace assay::catalog
