#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/terminal.h"
#include "base/time.h"
#include "features/sql_metrics/dependents.h"
#include "features/sql_metrics/module.h"

namespace assay::app {
namespace {

using sql_metrics::Proposal;

constexpr std::int64_t kMostListed = 1000;

// Line by line, so that no character of a draft can hide a part of it.
void print_field(std::string_view label, const std::string& text, const std::string& before) {
  const auto print = [](std::string_view mark, const std::string& lines) {
    for (const std::string& line : split(lines, '\n'))
      fmt::print("  {} {}\n", mark, printable(line));
  };
  if (text.empty() && before.empty()) return;
  fmt::print("{}:\n", label);
  const bool is_changed = text != before;
  if (is_changed && !before.empty()) print("-", before);
  if (!text.empty()) print(is_changed ? "+" : " ", text);
}

std::string text_of(const json::Value& value) {
  if (value.is_string()) return std::string(json::text_of(value));
  const std::string text = json::write(value);
  return is_one_of(text, {"{}", "[]", "0", "false", "true"}) ? "" : text;
}

class Review {
 public:
  explicit Review(const Configuration& configuration)
      : runtime_(configuration),
        metrics_(configuration.modules().get<sql_metrics::Module>().context()),
        dispatcher_(tools_, runtime_.audit_log(), SIZE_MAX),
        reviewer_(Caller::local(configuration.settings().serving.owner)) {
    add_review_tools(tools_, metrics_);
  }

  std::vector<Proposal> pending() const {
    std::vector<Proposal> all = metrics_.proposals.list({.status = "pending"}, kMostListed);
    std::ranges::reverse(all);
    return all;
  }

  Proposal get(std::int64_t id) const { return metrics_.proposals.get(id); }

  // With what it would change, and what it gives now.
  void show(Proposal proposal) {
    sql_metrics::Draft& draft = proposal.draft;
    const sql_metrics::Draft live = metrics_.editor.draft(draft.kind, draft.name);
    fmt::print("\nProposal {}, revision {} ({}): {} {} {}, by {}\n", proposal.id, proposal.revision,
               proposal.status,
               live.base_version == 0
                   ? "the new"
                   : fmt::format("a change to version {} of the", live.base_version),
               name_of(draft.kind), draft.name, printable(proposal.proposer));
    print_field("subject", proposal.subject, proposal.subject);
    print_field("rationale", proposal.rationale, proposal.rationale);
    print_field("category", draft.category.category, live.category.category);
    print_field("subcategory", draft.category.subcategory, live.category.subcategory);
    const json::Object before = live.definition.write();
    for (const auto& field : draft.definition.write())
      print_field(field.key(), text_of(field.value()), text_of(before.at(field.key())));
    if (proposal.status != "pending") return;
    metrics_.proposals.mark_shown(proposal);
    std::vector<std::string> readers;
    for (const auto& each : sql_metrics::dependents_of(draft.kind, draft.name, metrics_.definitions,
                                                       metrics_.warehouse))
      readers.push_back(fmt::format("the {} {}", name_of(each.kind), each.version.name));
    if (!readers.empty()) fmt::print("It is read by {}.\n", join(readers, ", "));
    try {
      json::Object trail;
      warehouse::QuerySession session(metrics_.warehouse, CallContext().on_behalf_of(reviewer_),
                                      trail);
      const sql_metrics::Editor::Trial trial = metrics_.editor.try_out(draft, session);
      std::vector<std::vector<std::string>> rows = {trial.sample.names()};
      for (std::size_t row = 0; row < trial.sample.size(); ++row) {
        std::vector<std::string>& cells = rows.emplace_back();
        for (const auto& cell : trial.sample.named(row))
          cells.push_back(warehouse::label_of(cell.value()));
      }
      fmt::print("\nIt gives now:\n{}", format_table(rows));
      if (trial.verdict) fmt::print("Its check says: {}\n", printable(trial.verdict->status));
      for (const std::string& warning : trial.warnings)
        fmt::print("Warning: {}\n", printable(warning));
    } catch (const Error& error) {
      fmt::print("\nIt does not run now. {}\n", printable(error.with_hint()));
    }
  }

  // Returns whether it was done.
  bool decide(bool accepts, std::int64_t id, std::optional<std::int64_t> revision,
              const std::string& note) const {
    const mcp::Outcome outcome = dispatcher_.call(
        accepts ? "accept_proposal" : "reject_proposal",
        json::Object{{"proposal_id", id},
                     {"reason", note},
                     {"revision", revision ? json::Value(*revision) : json::Value()}},
        {reviewer_, "cli"}, {});
    if (outcome.error) {
      fmt::print(stderr, "Proposal {} stays as it was. {}\n", id,
                 printable(outcome.error->with_hint()));
      return false;
    }
    const auto reply = json::Record::parse(outcome.json);
    fmt::print("{}\n", accepts ? fmt::format("Accepted: {}{} is in service as version {}.",
                                             reply.text("metric"), reply.text("table"),
                                             reply.integer("version"))
                               : fmt::format("Rejected proposal {}.", id));
    for (const std::string& warning : reply.texts("warnings"))
      fmt::print("Warning: {}\n", printable(warning));
    return true;
  }

 private:
  Runtime runtime_;
  sql_metrics::MetricsContext& metrics_;
  mcp::Registry tools_;
  mcp::Dispatcher dispatcher_;
  Caller reviewer_;
};

std::string ask(const char* question) {
  fmt::print("{}", question);
  std::fflush(stdout);
  std::string line;
  return std::getline(std::cin, line) ? std::string(trim(line)) : "q";
}

int walk(Review& review, std::span<const Proposal> pending) {
  bool has_failed = false;
  for (const Proposal& proposal : pending) {
    review.show(proposal);
    std::string answer;
    while (!is_one_of(answer, {"a", "r", "s", "q"}))
      answer = to_lower(ask("\n[a]ccept, [r]eject, [s]kip or [q]uit? ")).substr(0, 1);
    if (answer == "q") break;
    if (answer == "s") continue;
    const std::string note = answer == "r" ? ask("Why? ") : "";
    has_failed = !review.decide(answer == "a", proposal.id, proposal.revision, note) || has_failed;
  }
  return has_failed ? 1 : 0;
}

void print_list(std::span<const Proposal> pending) {
  std::vector<std::vector<std::string>> rows = {{"Id", "Kind", "Name", "By", "Made", "Subject"}};
  for (const Proposal& proposal : pending) {
    rows.push_back({std::to_string(proposal.id), name_of(proposal.draft.kind), proposal.draft.name,
                    proposal.proposer, format_instant(proposal.created_at).substr(0, 10),
                    abbreviate(proposal.subject)});
  }
  fmt::print(
      "{}\nRead one with `assay review show ID`, then `assay review accept ID` or `assay review "
      "reject ID`.\n",
      format_table(rows));
}

}  // namespace

int run_review(const Configuration& configuration, const ReviewOrder& order) {
  Review review(configuration);
  if (order.action == "show") {
    review.show(review.get(order.id));
    return 0;
  }
  if (is_one_of(order.action, {"accept", "reject"}))
    return review.decide(order.action == "accept", order.id, order.revision, order.note) ? 0 : 1;
  const std::vector<Proposal> pending = review.pending();
  if (pending.empty()) {
    fmt::print("No proposal is pending.\n");
  } else if (order.action.empty() && isatty(STDIN_FILENO) != 0) {
    return walk(review, pending);
  } else {
    print_list(pending);
  }
  return 0;
}

}  // namespace assay::app
