#include "base/text.h"
#include "features/semantic/plan/conditions.h"
#include "features/semantic/tools/common.h"
#include "platform/search/query.h"
#include "platform/search/terms.h"

namespace assay::semantic {
namespace {

std::vector<const Member*> by_relevance(const Topic& topic, std::span<const std::string> terms) {
  std::vector<const Member*> members = public_members(topic);
  std::ranges::stable_partition(members, [&](const Member* member) {
    const std::string own = member->name.substr(member->name.find('.') + 1) + " " + member->label;
    return std::ranges::any_of(search::terms_of(own),
                               [&](const std::string& term) { return contains(terms, term); });
  });
  return members;
}

}  // namespace

std::string_view kind_of(const Model& model, const Topic& topic) {
  return model.format != Model::Format::kCube ? "semantic_model" : topic.is_view ? "view" : "cube";
}

std::string_view kind_of(const Model& model, const Member& member) {
  if (member.kind == Member::Kind::kMetric)
    return model.format == Model::Format::kCube ? "measure" : "metric";
  return member.kind == Member::Kind::kSegment ? "segment" : "dimension";
}

std::vector<std::string> operators_of(const Model& model, const Member& member) {
  if (member.kind == Member::Kind::kSegment) return {};
  return operators_for(
      member.type, member.kind == Member::Kind::kMetric && model.format == Model::Format::kCube);
}

std::vector<std::pair<const Model*, const Topic*>> list_topics(const Models& models) {
  std::vector<std::pair<const Model*, const Topic*>> all;
  for (const auto& loaded : models.all) {
    for (const Topic& topic : loaded->model.topics) {
      const std::vector<const Member*> members = public_members(topic);
      // A registry also lists every dbt model and source.
      const bool is_bare = loaded->model.format == Model::Format::kRegistry &&
                           std::ranges::count(members, Member::Kind::kMetric, &Member::kind) == 0;
      if (!members.empty() && !is_bare) all.emplace_back(&loaded->model, &topic);
    }
  }
  return all;
}

std::vector<TopicMatch> search_topics(const Models& models, const std::string& question,
                                      std::size_t limit, bool prefers_views) {
  std::vector<const search::Index*> indexes;
  indexes.reserve(models.all.size());
  for (const auto& loaded : models.all) indexes.push_back(&loaded->topics);
  const search::Query query(question, indexes);
  std::map<const Model*, search::Scores> scores;
  for (const auto& loaded : models.all) scores[&loaded->model] = query.score(loaded->topics);
  std::vector<std::pair<float, TopicMatch>> ranked;
  for (const auto& [model, topic] : list_topics(models)) {
    const float score = scores.at(model)[topic - model->topics.data()];
    if (score > 0) ranked.emplace_back(score, TopicMatch{model, topic});
  }
  const auto is_cube = [](const auto& each) {
    return each.second.model->format == Model::Format::kCube && !each.second.topic->is_view;
  };
  if (prefers_views &&
      std::ranges::any_of(ranked, [](const auto& each) { return each.second.topic->is_view; }))
    std::erase_if(ranked, is_cube);
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.first; });
  const std::vector<std::string> terms = search::terms_of(question);
  std::vector<TopicMatch> matches;
  for (auto& [score, match] : std::span(ranked).first(std::min(limit, ranked.size()))) {
    match.members = by_relevance(*match.topic, terms);
    matches.push_back(std::move(match));
  }
  return matches;
}

}  // namespace assay::semantic
