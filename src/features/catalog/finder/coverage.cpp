#include "features/catalog/finder/coverage.h"

#include <map>

#include <set>
#include "base/text.h"
#include "platform/search/terms.h"

namespace assay::catalog {
namespace {

constexpr std::size_t kConsidered = 100;
constexpr std::ptrdiff_t kLikeliest = 3;
constexpr std::size_t kMaxMetrics = 3;

using Words = std::vector<std::string>;

// Words that a question may have whatever it is about.
bool is_general(const std::string& word) {
  static const Words general = split(
      "total overall sum amount number count cnt value top best most least highest lowest biggest "
      "largest trend chart plot "
      "graph report compare comparison breakdown break broken down split group grouped per over "
      "across between since last "
      "past previous next current recent today yesterday now time date period far all list see "
      "metric data "
      "during until ago make made "
      "january february march april may june july august september october november december q1 q2 "
      "q3 q4",
      ' ');
  return contains(general, word) || search::is_filler(word) || std::ranges::all_of(word, is_digit);
}

std::string grain_of(const std::string& word) {
  if (word == "daily") return "day";
  if (is_one_of(word, {"annual", "annually"})) return "year";
  for (const std::string grain : {"hour", "day", "week", "month", "quarter", "year"}) {
    if (word == grain || word == grain + "s" || word == grain + "ly") return grain;
  }
  return "";
}

Words words_of(std::string_view text) {
  Words words;
  for (auto word = search::take_word(text); !word.empty(); word = search::take_word(text))
    words.push_back(search::fold(word));
  return words;
}

Words specific_terms(std::string_view text) {
  Words terms;
  for (const std::string& word : words_of(text)) {
    const bool is_general_in_a_name =
        search::is_filler(word) || is_one_of(word, {"value", "total", "count", "cnt", "number",
                                                    "sum", "amount", "api", "fct"});
    if (!is_general_in_a_name) terms.push_back(search::stem(word == "avg" ? "average" : word));
  }
  return terms;
}

// Without the cube, the table or the entities that it starts with.
std::string_view own_name(std::string_view name) {
  const std::size_t cut = name.rfind("__");
  return name.substr(cut == std::string_view::npos ? name.rfind('.') + 1 : cut + 2);
}

struct Question {
  explicit Question(std::string_view text) {
    std::string before;
    for (const std::string& word : words_of(text)) {
      const std::string unit = grain_of(word);
      const bool groups = is_one_of(before, {"by", "per", "each", "every"});
      // "last month" is a range, and "by month" or "monthly" a grouping.
      if (!unit.empty() && (word.ends_with("ly") || groups || before == "and")) grain = unit;
      is_timed |= !unit.empty() || is_one_of(word, {"today", "yesterday", "since"});
      if (is_one_of(word, {"and", "vs", "versus"})) clauses.emplace_back();
      before = word;
      if (search::is_filler(word)) continue;
      const std::string& term = asked.emplace_back(search::stem(word));
      clauses.back().push_back(term);
      if (!unit.empty() || is_general(word)) continue;
      if (words.try_emplace(term, word).second) topics.push_back(term);
      if (groups) breakdowns.push_back(term);
    }
  }

  // In one clause: "value and views" does not name value_per_view.
  bool has_all(const Words& terms) const {
    return !terms.empty() && std::ranges::any_of(clauses, [&](const Words& clause) {
      return std::ranges::all_of(terms,
                                 [&](const std::string& term) { return contains(clause, term); });
    });
  }

  Words asked;
  Words topics;
  Words breakdowns;                          // The words after "by".
  std::map<std::string, std::string> words;  // The word of each topic.
  std::string grain;
  bool is_timed = false;
  std::vector<Words> clauses = {{}};
};

// What one metric would answer.
struct Fit {
  const Hit* hit = nullptr;
  Words covered;
  Words dimensions;
  int likeness = 0;  // The words of its name that were asked for, less those that were not.
};

class Matcher {
 public:
  Matcher(std::string_view question, std::span<const Hit> hits) : question_(question) {
    for (const Hit& hit : hits) {
      if (hit.entry->kind != Entry::Kind::kMetric || hits_.size() == kConsidered) continue;
      hits_.push_back(&hit);
      for (const std::string& phrase : split(hit.entry->synonyms, ','))
        synonym_owners_[specific_terms(phrase)].insert(&hit);
    }
  }

  Coverage match() const {
    Coverage coverage;
    Words open = question_.topics;
    std::optional<Fit> first;
    while (coverage.metrics.size() < std::min(question_.clauses.size(), kMaxMetrics)) {
      const std::optional<Fit> next = best(open, first);
      if (!next) break;
      if (!first) first = next;
      coverage.metrics.push_back(next->hit->entry->name);
      std::erase_if(open, [&](const std::string& term) { return contains(next->covered, term); });
    }
    // One word in common with a long question is chance.
    if (open.size() * 3 > question_.topics.size() * 2) {
      coverage.metrics.clear();
      open = question_.topics;
    } else if (first) {
      coverage.dimensions = first->dimensions;
    }
    for (const std::string& term : question_.topics) {
      (contains(open, term) ? coverage.uncovered : coverage.covered)
          .push_back(question_.words.at(term));
      const auto is_candidate = [&](const Hit* hit) {
        return !hit->entry->is_executable && contains(specific_terms(hit->entry->name), term);
      };
      if (contains(open, term) && std::ranges::any_of(hits_, is_candidate))
        coverage.provisional.push_back(question_.words.at(term));
    }
    return coverage;
  }

 private:
  // The question must have all of what it measures, or a phrase that is its alone. A metric that
  // only shares a word with it, as users_count does with "revenue per user", is another figure.
  Words naming(const Hit& hit) const {
    const Entry& metric = *hit.entry;
    const Words own = specific_terms(own_name(metric.name));
    const Words whole = specific_terms(metric.name);
    // Of the many tables that may have such a column, only the search's best are likely meant.
    const bool is_likely =
        metric.tier.empty() || std::ranges::find(hits_, &hit) - hits_.begin() < kLikeliest;
    const bool is_named = question_.has_all(whole) || (is_likely && question_.has_all(own));
    Words terms = is_named ? whole : Words();
    for (const std::string& phrase : split(metric.synonyms + "," + metric.label, ',')) {
      const Words its = specific_terms(phrase);
      const auto owners = synonym_owners_.find(its);
      const bool is_its_own =
          owners == synonym_owners_.end()
              ? is_likely
              : owners->second.size() == 1 ||
                    (&hit == hits_.front() && split(trim(phrase), ' ').size() > 1);
      if (!question_.has_all(its) || !is_its_own) continue;
      terms.insert(terms.end(), its.begin(), its.end());
      terms.insert(terms.end(), whole.begin(), whole.end());
    }
    return terms;
  }

  // Nothing when it lacks the time that the question needs.
  std::optional<Words> time_grouping(const Entry& metric) const {
    const auto time = std::ranges::find(metric.columns, "time", &Column::type);
    if (time == metric.columns.end())
      return question_.is_timed ? std::nullopt : std::optional(Words());
    // Many of a registry's metrics are balances, which must not be added up over time.
    if (question_.grain.empty()) return metric.tier.empty() ? Words() : Words{time->name};
    if (!metric.grains.empty() && !contains(metric.grains, question_.grain)) return std::nullopt;
    return Words{time->name == question_.grain ? time->name : time->name + "__" + question_.grain};
  }

  std::optional<Fit> fit(const Hit& hit, const Words& open) const {
    const Entry& metric = *hit.entry;
    const Words named = naming(hit);
    const auto grouping = time_grouping(metric);
    Fit own{&hit};
    std::ranges::copy_if(open, std::back_inserter(own.covered), [&](const std::string& term) {
      return contains(named, term) && !contains(question_.breakdowns, term);
    });
    if (!metric.is_executable || !grouping || own.covered.empty()) return std::nullopt;
    own.dimensions = *grouping;
    for (const Column& column : metric.columns) {
      const Words terms = search::terms_of(column.name);
      const Words last = search::terms_of(own_name(column.name));
      const auto is_new = [&](const std::string& term) {
        return contains(open, term) && !contains(own.covered, term);
      };
      if (column.type == "time" || std::ranges::none_of(last, is_new)) continue;
      own.dimensions.push_back(column.name);
      std::ranges::copy_if(terms, std::back_inserter(own.covered), is_new);
    }
    for (const std::string& term : search::terms_of(metric.name))
      own.likeness += contains(question_.asked, term) ? 1 : -1;
    return own;
  }

  // The one that covers the most; then the one whose name is most like the question.
  std::optional<Fit> best(const Words& open, const std::optional<Fit>& first) const {
    const auto shares_dimensions = [&](const Hit& hit) {
      return hit.catalog == first->hit->catalog &&
             std::ranges::all_of(first->dimensions, [&](const std::string& name) {
               return std::ranges::any_of(hit.entry->columns, [&](const Column& column) {
                 return name == column.name || name.starts_with(column.name + "__");
               });
             });
    };
    const auto merit = [](const Fit& each) {
      return std::pair(each.covered.size(), each.likeness);
    };
    std::optional<Fit> chosen;
    for (const Hit* hit : hits_) {
      std::optional<Fit> own = !first || shares_dimensions(*hit) ? fit(*hit, open) : std::nullopt;
      if (own && (!chosen || merit(*own) > merit(*chosen))) chosen = std::move(own);
    }
    return chosen;
  }

  Question question_;
  std::vector<const Hit*> hits_;
  std::map<Words, std::set<const Hit*>> synonym_owners_;
};

}  // namespace

std::string_view Coverage::route() const {
  if (metrics.empty()) return "semantic_coverage_gap";
  return uncovered.empty() ? "semantic_ready" : "hybrid_ready";
}

std::string without_time_phrases(std::string_view question) {
  const Words words = words_of(question);
  Words kept;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t unit =
        at + (at + 1 < words.size() && is_digit(words[at + 1].front()) ? 2 : 1);
    const bool leads = is_one_of(words[at], {"last", "this", "next", "past", "previous"});
    if (leads && unit < words.size() && !grain_of(words[unit]).empty()) {
      at = unit;
    } else {
      kept.push_back(words[at]);
    }
  }
  return kept.empty() || kept.size() == words.size() ? std::string(question) : join(kept, " ");
}

Coverage cover(std::string_view question, std::span<const Hit> hits) {
  return Matcher(question, hits).match();
}

}  // namespace assay::catalog
