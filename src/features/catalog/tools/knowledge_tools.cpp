#include "base/nearest.h"
#include "features/catalog/lineage.h"
#include "features/catalog/tools/replies.h"
#include "features/catalog/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::catalog {
namespace {

using mcp::Argument;
using mcp::Call;
using watched_files::Watched;

constexpr std::size_t kMaxModels = 50;
constexpr std::size_t kNamed = 20;

// The lessons, and the names that they may be asked about.
class Knowledge {
 public:
  Knowledge(Finder& finder, Watched<Lessons>& lessons, const Call& call)
      : context(finder.warehouse().timed(call.context)),
        all(lessons.current(context)),
        hidden(finder.private_tables(context)),
        finder_(finder) {}

  // A model's name and entry. The entry is null when only the lessons know the model.
  std::pair<std::string, Found> model(const std::string& name) const {
    try {
      Found found = finder_.find(name, context);
      return {found.entry->name, std::move(found)};
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled || finder_.inputs().dbt != nullptr) throw;
    }
    if (all->models.contains(name)) return {name, {}};
    std::vector<std::string> names;
    for (const auto& [known, facts] : all->models) names.push_back(known);
    throw Error(ErrorCode::kNotFound, "There is no model of that name.", nearest_hint(name, names));
  }

  json::Value scrubbed(json::Value value) const {
    hidden->scrub_strings(value);
    return value;
  }

  const CallContext context;
  const std::shared_ptr<const Lessons> all;
  const std::shared_ptr<const warehouse::PrivateTables> hidden;

 private:
  Finder& finder_;
};

struct SearchArguments {
  std::string query;
  std::string model_name;
  std::int64_t limit = 5;
  std::string page_token;
};

json::Object search_knowledge(Finder& finder, Watched<Lessons>& lessons,
                              const SearchArguments& arguments, Call& call) {
  const Knowledge knowledge(finder, lessons, call);
  const Lessons& all = *knowledge.all;
  const std::size_t reply_bytes = finder.warehouse().limits().reply_bytes;
  const std::string model =
      arguments.model_name.empty() ? "" : knowledge.model(arguments.model_name).first;
  const auto applies = [&](const search::Match& match) {
    return !model.empty() && all.concerns(all.lessons[match.document], model);
  };
  std::vector<search::Match> matches = search::ranked(
      trim(arguments.query).empty()
          ? search::Scores(all.lessons.size(), 1)
          : finder.read(arguments.query, std::array{&all.index}, {}, knowledge.context)
                .score(all.index));
  std::ranges::stable_partition(matches, applies);
  const auto item = [&](std::size_t at) {
    const Lesson& lesson = all.lessons[matches[at].document];
    return knowledge.scrubbed(
        json::Object{{"id", lesson.id},
                     {"title", lesson.title},
                     {"status", lesson.status},
                     {"scope", lesson.scope},
                     {"symptom", lesson.symptom},
                     {"last_verified", lesson.last_verified},
                     {"body", abbreviate(knowledge.hidden->scrub(lesson.body), reply_bytes / 8)},
                     {"concerns_model", applies(matches[at])},
                     {"score", rounded(matches[at].score)}});
  };
  return toolkit::with_page(
      {},
      {"results", matches.size(), item, static_cast<std::size_t>(arguments.limit),
       arguments.query + '\n' + model, arguments.page_token},
      {}, reply_bytes);
}

struct ChangeArguments {
  std::string models;
  std::string task = "change";
  std::int64_t lineage_depth = 1;
  std::string page_token;
};

json::Object context_of(const Knowledge& knowledge, const std::string& name, const Found& found,
                        std::size_t depth) {
  json::Object context = {{"name", name}, {"contract", json::Object()}};
  if (const auto facts = knowledge.all->models.find(name); facts != knowledge.all->models.end()) {
    for (const auto& fact : facts->second.as_object())
      context[fact.key()] = knowledge.scrubbed(fact.value());
  }
  json::Array lessons;
  for (const Lesson& lesson : knowledge.all->lessons) {
    if (lessons.size() < kNamed && knowledge.all->concerns(lesson, name))
      lessons.push_back(knowledge.scrubbed(
          json::Object{{"id", lesson.id}, {"title", lesson.title}, {"status", lesson.status}}));
  }
  context["lessons"] = std::move(lessons);
  for (const auto& [list, direction] :
       {std::pair("upstream", Direction::kUpstream), {"downstream", Direction::kDownstream}}) {
    const auto relatives = found.entry == nullptr
                               ? std::vector<Relative>()
                               : relatives_of(*found.catalog, *found.entry, direction, depth);
    json::Array names;
    for (const Relative& relative : std::span(relatives).first(std::min(kNamed, relatives.size())))
      names.emplace_back(relative.entry->name);
    context[list] = std::move(names);
    context[std::string(list) + "_count"] =
        found.entry == nullptr ? json::Value() : json::Value(relatives.size());
  }
  return context;
}

json::Object change_context(Finder& finder, Watched<Lessons>& lessons,
                            const ChangeArguments& arguments, Call& call) {
  const std::vector<std::string> names = split(arguments.models, ',');
  if (names.size() > kMaxModels)
    throw Error(ErrorCode::kTooLarge, fmt::format("models may name at most {}.", kMaxModels),
                "Ask for the rest in another call.");
  const Knowledge knowledge(finder, lessons, call);
  std::vector<std::pair<std::string, Found>> models;
  for (const std::string& name : names) {
    if (!trim(name).empty()) models.push_back(knowledge.model(std::string(trim(name))));
  }
  return toolkit::with_page({{"task", abbreviate(arguments.task)}},
                            {.list = "models",
                             .total = models.size(),
                             .item =
                                 [&](std::size_t at) {
                                   return context_of(knowledge, models[at].first, models[at].second,
                                                     arguments.lineage_depth);
                                 },
                             .scope = "change\n" + arguments.models,
                             .token = arguments.page_token},
                            {}, finder.warehouse().limits().reply_bytes);
}

}  // namespace

void add_knowledge_tools(mcp::Registry& registry, Finder& finder, Watched<Lessons>& lessons) {
  using S = Argument<SearchArguments>;
  registry.add(mcp::make_tool<SearchArguments>(
      {.name = "search_dbt_knowledge",
       .title = "Search the team's lessons",
       .toolset = "docs",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Search the lessons that the team has recorded: symptoms of bad data, their "
                      "causes and their remedies.",
       .example = R"({"query": "duplicate rows"})"},
      {query_argument<SearchArguments>().required(),
       S("model_name", &SearchArguments::model_name, "Put this model's lessons first."),
       S("limit", &SearchArguments::limit, "Most results a page.").between(1, 25),
       toolkit::page_token_argument<SearchArguments>()},
      std::bind_front(search_knowledge, std::ref(finder), std::ref(lessons))));
  using C = Argument<ChangeArguments>;
  registry.add(mcp::make_tool<ChangeArguments>(
      {.name = "get_dbt_change_context",
       .title = "Prepare to change models",
       .toolset = "docs",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Before changing or rebuilding models, get each one's contract, known hazards "
           "and neighbours.",
       .example = R"({"models": "flights"})"},
      {C("models", &ChangeArguments::models, "Their names, with commas between.").required(),
       C("task", &ChangeArguments::task, "What you mean to do. It is only repeated in the reply."),
       C("lineage_depth", &ChangeArguments::lineage_depth, "Steps of lineage.").between(0, 5),
       toolkit::page_token_argument<ChangeArguments>()},
      std::bind_front(change_context, std::ref(finder), std::ref(lessons))));
}

}  // namespace assay::catalog
