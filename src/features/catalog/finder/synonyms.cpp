#include "features/catalog/finder/synonyms.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "base/text.h"

namespace assay::catalog {
namespace {

constexpr std::size_t kMaxPhrases = 100;

std::vector<std::string> group_of(const YAML::Node& word, const YAML::Node& others) {
  std::vector<std::string> phrases = split(others.IsScalar() ? others.Scalar() : "", ',');
  bool is_sound = word.IsScalar() && !others.IsMap();
  for (std::size_t at = 0; others.IsSequence() && at < others.size(); ++at) {
    is_sound = is_sound && others[at].IsScalar();
    phrases.push_back(others[at].Scalar());
  }
  if (!is_sound || phrases.size() > kMaxPhrases)
    throw YAML::Exception(word.Mark(),
                          fmt::format("a word must have a list of up to {} phrases", kMaxPhrases));
  phrases.push_back(word.Scalar());
  return phrases;
}

}  // namespace

search::Thesaurus read_synonyms(const watched_files::Artifact& artifact) {
  const char* example = "Write a line like: churn: [attrition, lost customers]";
  search::Thesaurus thesaurus;
  try {
    const YAML::Node root = YAML::Load(artifact.text);
    if (!root.IsMap()) throw artifact.fault("it has no words with their synonyms", example);
    for (const auto& line : root) thesaurus.add_group(group_of(line.first, line.second), 1);
  } catch (const YAML::Exception& error) {
    throw artifact.fault(fmt::format("line {}: {}", error.mark.line + 1, error.msg), example);
  }
  return thesaurus;
}

}  // namespace assay::catalog
