#include "features/rollups/choice.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "features/rollups/matching.h"
#include "features/rollups/partitions.h"

namespace assay::rollups {
namespace {

// Puts a rollup's tables in the place of a query's own. Each function returns its objection, if
// any.
class Substitution {
 public:
  Substitution(Rollups& rollups, const Rollup& rollup, const std::string& database,
               const CallContext& context)
      : rollups_(rollups), rollup_(rollup), database_(database), context_(context) {}

  std::string apply(std::span<const GroupBy> steps, std::span<const Design> designs,
                    Choice& choice) const {
    for (const GroupBy& wanted : steps) {
      std::string objection;
      const auto fits = [&](const Design& design) {
        const std::string own = Match::of(wanted, design, {}).objection;
        if (objection.empty()) objection = own;
        return own.empty();
      };
      const auto design = std::ranges::find_if(designs, fits);
      if (design != designs.end()) objection = replace(wanted, *design, choice);
      if (!objection.empty()) return objection;
    }
    drop_unread_steps(choice.plan);
    return "";
  }

 private:
  std::string objection_to_age(const Design& design, const Build& build) const {
    try {
      if (rollups_.builder().freshness().is_fresh(rollup_.declaration, design, build, context_))
        return "";
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      return "Its refresh_key's SQL failed.";
    }
    rollups_.ask_for(rollup_, build.database_role);
    if (!build.segments.empty()) return "It is older than its refresh_key allows.";
    return build.database_role.empty() ? "It has not been built yet."
                                       : "It has not been built for your database role.";
  }

  std::string replace(const GroupBy& wanted, const Design& design, Choice& choice) const {
    const Build build = rollups_.builder().build_of(design, context_.database_role());
    Match match = Match::of(wanted, design, build.columns);
    if (!match.objection.empty()) return match.objection;
    if (!covers(build.range, match.span)) return "The query reaches outside its build range.";
    if (std::string objection = objection_to_age(design, build); !objection.empty())
      return objection;
    Reading reading = Reading::of(build, match.span, database_);
    if (match.has_further_joins && !std::ranges::all_of(reading.segments, &Segment::keeps_rows))
      return "It has a join that the query lacks, which may repeat or drop rows.";
    note(reading.segments, choice);

    const std::string rows = wanted.step + "_rollup";
    Select& select = *step_of(choice.plan, {.alias = wanted.step});
    for (std::size_t at = 0; at < select.outputs.size(); ++at)
      select.outputs[at].value = std::move(match.outputs[at]);
    select.from = {.alias = Match::kTable, .step = rows};
    select.joins.clear();
    select.conditions = std::move(match.conditions);
    choice.plan.steps.insert(choice.plan.steps.begin(), {rows, {}, std::move(reading.select)});
    return "";
  }

  static void note(std::span<const Segment> segments, Choice& choice) {
    for (const Segment& segment : segments) {
      choice.snapshots.push_back(segment.snapshot);
      choice.as_of = std::min(choice.as_of, segment.snapshot.taken_at);
      choice.row_count += segment.snapshot.row_count;
    }
    if (segments.size() == 1) return;
    choice.newer = fmt::format("Its partitions from {} on are as of {}.",
                               segments[segments.size() - 2].span.end->text(),
                               format_instant(segments.back().snapshot.taken_at));
  }

  Rollups& rollups_;
  const Rollup& rollup_;
  const std::string& database_;
  const CallContext& context_;
};

}  // namespace

Choices choose(Rollups& rollups, const semantic::Compilation& compilation,
               const std::string& database, const CallContext& context) {
  const auto loaded = std::ranges::find(compilation.models.all, compilation.model,
                                        [](const auto& each) { return &each->model; });
  if (loaded == compilation.models.all.end()) return {};
  const Plan& plan = compilation.plain_plan();
  Rollups::List related = rollups.of(*loaded);
  std::erase_if(related, [&](const auto& rollup) {
    if (rollup->fault) return true;
    const Design& design = rollup->zones.front().front();
    return design.source != compilation.source ||
           std::ranges::find_first_of(plan.roots, design.plan.roots) == plan.roots.end();
  });
  if (related.empty()) return {};

  const auto steps = group_bys_of(plan, *compilation.dialect);
  Choices choices;
  for (const auto& rollup : related) {
    std::string objection = steps ? "" : "The query needs single rows, or a time spine.";
    for (const std::vector<Design>& designs : rollup->zones) {
      if (!steps) break;
      Choice choice{rollup->name, plan};
      const std::string own =
          Substitution(rollups, *rollup, database, context).apply(*steps, designs, choice);
      if (own.empty() || objection.empty() ||
          designs.front().zone.name() == compilation.query.clock.zone.name())
        objection = own;
      if (!own.empty()) continue;
      choices.usable.push_back(std::move(choice));
      break;
    }
    if (!objection.empty()) choices.rejected.emplace_back(rollup->name, std::move(objection));
  }
  std::ranges::stable_sort(choices.usable, {}, &Choice::row_count);
  return choices;
}

}  // namespace assay::rollups
