#include "features/sql_metrics/editing/proposals.h"

#include <fmt/core.h>

#include "base/time.h"
#include "base/wording.h"

namespace assay::sql_metrics {
namespace {

// It ends in AND.
std::string selection(store::SourceIds& source_ids) {
  return "SELECT id, revision, status, proposer, kind, name, body, shown FROM proposals WHERE " +
         source_ids.own_rows() + " AND ";
}

// Users' stores hold this shape: add to it, and never rename.
std::string encode(const Proposal& proposal) {
  snapshots::check_text("subject", proposal.subject, wording::kMaxProseBytes);
  snapshots::check_text("join_rationale", proposal.rationale, wording::kMaxProseBytes);
  snapshots::check_text("The reason", proposal.notes, wording::kMaxProseBytes);
  const Draft& draft = proposal.draft;
  return json::write(json::Object{
      {"definition", draft.definition.write()},
      {"base_version", draft.base_version},
      {"category", draft.category.category},
      {"subcategory", draft.category.subcategory},
      {"subject", proposal.subject},
      {"rationale", proposal.rationale},
      {"confidence", proposal.confidence ? json::Value(*proposal.confidence) : json::Value()},
      {"created_at", proposal.created_at},
      {"decided_at", proposal.decided_at},
      {"decided_by", proposal.decided_by},
      {"notes", proposal.notes},
      {"result_version", proposal.result_version}});
}

Proposal decode(const store::Record& record) {
  const auto body = json::Record::parse(record.text(6));
  return {.id = record.integer(0),
          .revision = record.integer(1),
          .status = record.text(2),
          .proposer = record.text(3),
          .draft = {snapshots::kind_named(record.text(4)),
                    record.text(5),
                    body.integer("base_version"),
                    snapshots::Definition::read(json::Record(body["definition"])),
                    {body.text("category"), body.text("subcategory")}},
          .subject = body.text("subject"),
          .rationale = body.text("rationale"),
          .confidence = body["confidence"].is_number()
                            ? std::optional(body["confidence"].to_number<double>())
                            : std::nullopt,
          .created_at = body.integer("created_at"),
          .decided_at = body.integer("decided_at"),
          .decided_by = body.text("decided_by"),
          .notes = body.text("notes"),
          .result_version = body.integer("result_version"),
          .shown_revision = record.integer(7)};
}

Error changed(const Proposal& proposal) {
  return {ErrorCode::kInvalidArgument,
          fmt::format("Proposal {} has changed since it was read.", proposal.id), "Read it again."};
}

}  // namespace

void Proposals::mark_shown(const Proposal& proposal) {
  store_.run("UPDATE proposals SET shown = $2 WHERE id = $1", {proposal.id, proposal.revision});
}

Editor::Trial Proposals::add(Proposal& proposal, warehouse::QuerySession& session) {
  proposal.proposer = session.caller().id;
  proposal.created_at = unix_milliseconds();
  std::vector<Proposal> earlier = list({"pending", "", proposal.proposer}, kMaxPending);
  if (std::ssize(earlier) == kMaxPending) {
    throw Error(ErrorCode::kTooLarge, fmt::format("You have {} pending proposals.", kMaxPending),
                "Withdraw some, or ask for a review.");
  }
  Draft& draft = proposal.draft;
  Editor::Trial trial = editor_.try_out(draft, session);
  proposal.id = store_
                    .run_durably(
                        "INSERT INTO proposals (id, kind, name, status, proposer, revision, shown, "
                        "body, source_ids) VALUES "
                        "((SELECT COALESCE(MAX(id), 0) + 1 FROM proposals), $1, $2, 'pending', $3, "
                        "0, -1, $4, $5) RETURNING id",
                        {snapshots::name_of(draft.kind), draft.name, proposal.proposer,
                         encode(proposal), editor_.source_ids_of(draft, session)})
                    .at(0)
                    .integer(0);
  for (Proposal& other : earlier) {
    if (other.draft.kind != draft.kind || other.draft.name != draft.name) continue;
    try {
      close(other, "superseded", fmt::format("By proposal {}.", proposal.id), session.caller());
    } catch (const Error& error) {
      trial.warnings.emplace_back(error.what());
    }
  }
  return trial;
}

Editor::Trial Proposals::update(Proposal& proposal, warehouse::QuerySession& session) {
  editor_.rebase(proposal.draft);
  Editor::Trial trial = editor_.try_out(proposal.draft, session);
  save(proposal);
  return trial;
}

void Proposals::save(Proposal& proposal) {
  const auto saved = store_.run_durably(
      "UPDATE proposals SET name = $3, status = $4, body = $5, revision = revision + 1 "
      "WHERE id = $1 AND revision = $2 RETURNING id",
      {proposal.id, proposal.revision, proposal.draft.name, proposal.status, encode(proposal)});
  if (saved.empty()) throw changed(proposal);
  ++proposal.revision;
}

Proposal Proposals::get(std::int64_t id) const {
  const auto found = store_.run(selection(source_ids_) + "id = $1", {id});
  if (!found.empty()) return decode(found.front());
  throw Error(ErrorCode::kNotFound, fmt::format("There is no proposal {}.", id),
              "list_proposals shows them.")
      .about("proposal");
}

Proposal Proposals::get_to_change(std::int64_t id, const Caller& caller) const {
  Proposal proposal = get(id);
  if (proposal.proposer != caller.id && caller.role < Role::kAdmin) {
    throw Error(ErrorCode::kNotAllowed, fmt::format("Proposal {} is another caller's.", id),
                "Make a proposal of your own.");
  }
  if (proposal.status != "pending") {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("Proposal {} is {}, and no longer pending.", id, proposal.status),
                "Make a new proposal.");
  }
  return proposal;
}

std::vector<Proposal> Proposals::list(const Filter& filter, std::int64_t limit) const {
  snapshots::check_text("proposed_by", filter.proposer, wording::kMaxProseBytes);
  std::vector<Proposal> proposals;
  // A proposer may be named without the kind of their sign-in.
  for (const store::Record& record : store_.run(
           selection(source_ids_) +
               "$1 IN ('', status) AND $2 IN ('', kind) AND ($3 IN ('', proposer) OR proposer IN "
               "('user:' || $3, 'token:' || $3, 'jwt:' || $3, 'guest:' || $3)) ORDER BY id DESC "
               "LIMIT $4",
           {filter.status, filter.kind, filter.proposer, limit}))
    proposals.push_back(decode(record));
  return proposals;
}

void Proposals::close(Proposal& proposal, const char* status, const std::string& notes,
                      const Caller& caller) {
  proposal.status = status;
  proposal.notes = notes;
  proposal.decided_at = unix_milliseconds();
  proposal.decided_by = caller.label.empty() ? caller.id : caller.id + " (" + caller.label + ")";
  save(proposal);
}

Editor::Published Proposals::accept(Proposal& proposal, const std::string& notes,
                                    warehouse::QuerySession& session) {
  if (get(proposal.id).revision != proposal.revision) throw changed(proposal);
  snapshots::check_text("The note", notes, wording::kMaxProseBytes);
  Editor::Published published = editor_.publish(proposal.draft, session);
  proposal.result_version = published.version;
  // What went live is the record, whatever was changed while it ran.
  proposal.revision = get(proposal.id).revision;
  close(proposal, "accepted", notes, session.caller());
  return published;
}

}  // namespace assay::sql_metrics
