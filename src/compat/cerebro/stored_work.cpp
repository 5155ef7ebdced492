#include "compat/cerebro/stored_work.h"

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"
#include "base/wording.h"
#include "query/warehouse/names.h"

namespace assay::compat::cerebro {
namespace {

constexpr std::uintmax_t kMaxFileBytes = std::uintmax_t{256} << 20U;

// Null for one that is not there.
json::Record read_json(const fs::path& file) {
  if (!fs::exists(file)) return json::Record(nullptr);
  if (fs::file_size(file) > kMaxFileBytes)
    throw Error(ErrorCode::kTooLarge,
                file.string() + " is larger than " + readable_size(kMaxFileBytes) + ".");
  try {
    return json::Record::parse(read_file(file));
  } catch (const Error& error) {
    throw Error(error.code(), file.string() + ": " + error.what());
  }
}

Error malformed(const fs::path& file, const char* cause) {
  return {ErrorCode::kInvalidArgument,
          fmt::format("{} is not as Cerebro writes it: {}.", file.string(), cause)};
}

json::Array read_list(const fs::path& file) {
  const json::Record list = read_json(file);
  if (list.value().is_null()) return {};
  if (!list.value().is_array() ||
      !std::ranges::all_of(list.value().get_array(), &json::Value::is_object))
    throw malformed(file, "it is no list of objects");
  return list.value().get_array();
}

// Cerebro keeps no types, and writes decimals and large integers as text.
const char* type_of(std::span<const json::Value> rows, std::size_t column) {
  const auto all = [&](auto holds) {
    return std::ranges::all_of(rows, [&](const json::Value& row) {
      return row.at(column).is_null() || holds(row.at(column));
    });
  };
  const auto is_digits = [](std::string_view text) {
    return Decimal::parse(text) && (!text.starts_with('0') || text.size() == 1 || text[1] == '.');
  };
  if (all([](const json::Value& cell) { return cell.is_int64(); })) return "Nullable(Int64)";
  if (all([](const json::Value& cell) { return cell.is_double() || cell.is_int64(); }))
    return "Nullable(Float64)";
  if (all([&](const json::Value& cell) {
        return cell.is_number() || is_digits(json::text_of(cell));
      }))
    return "Nullable(Decimal(76, 18))";
  return "Nullable(String)";
}

json::Array with_exact_integers(json::Array row) {
  constexpr std::int64_t kSafe = (std::int64_t{1} << 53U) - 1;
  for (json::Value& cell : row) {
    if (cell.is_uint64() ||
        (cell.is_int64() && (cell.get_int64() > kSafe || cell.get_int64() < -kSafe)))
      cell = json::write(cell);
  }
  return row;
}

class Folder {
 public:
  Folder(fs::path path, research::ResearchProjects& projects, const Caller& owner,
         std::vector<std::string>& notes)
      : path_(std::move(path)),
        warehouse_(projects.reports().warehouse),
        owner_(owner),
        notes_(notes) {}

  // Everything is read and checked before any result is stored.
  research::Project read(const json::Record& project) {
    for (const json::Value& each : read_list(path_ / "evidence.json")) take(json::Record(each));
    json::Array memory = read_items("memory.json", {"id", "kind", "statement"});
    json::Array findings = read_items("findings.json", {"id", "title", "conclusion"});
    memory.insert(memory.end(), losses_.begin(), losses_.end());
    json::Array stages;
    for (const char* name : research::kPhases) {
      const json::Record phase = project["phases"].is_object()
                                     ? json::Record(json::member(project["phases"], name))
                                     : read_json(path_ / "phases" / (std::string(name) + ".json"));
      const std::string status = phase.text("status");
      stages.push_back(json::Object{
          {"status", status.empty()        ? "pending"
                     : status == "running" ? "planned"
                                           : wording::one_of("A phase's status", status,
                                                             std::array{"pending", "planned",
                                                                        "completed", "failed"})},
          {"plan", phase.text("plan_markdown")}});
    }
    const json::Record review = read_json(path_ / "peer_review.json");
    if (!review.value().is_null())
      wording::one_of("overall_decision", review.text("overall_decision"), research::kDecisions);
    research::Project made{json::Record(json::Object{
        {"hypothesis", wording::filled("hypothesis", project.text("hypothesis"), SIZE_MAX)},
        {"scope", project.text("scope")},
        {"target_models", project["target_models"]},
        {"stages", std::move(stages)},
        {"evidence", evidence_},
        {"snapshots", snapshots_},
        {"memory", std::move(memory)},
        {"findings", std::move(findings)},
        {"verification_summary",
         json::member(json::member(project["phases"], "verification"), "verification_summary")},
        {"review", review.value()},
        {"edition", 1},
        {"reviewed_edition", 1}})};
    for (const warehouse::Result& result : results_) keep(result);
    return made;
  }

 private:
  json::Array read_items(const char* file, std::initializer_list<const char*> keys) {
    json::Array items;
    for (const json::Value& each : read_list(path_ / file)) {
      const json::Record given(each);
      json::Object item;
      for (const char* key : keys) item[key] = given.text(key);
      if (each.get_object().contains("applies_to"))
        item["applies_to"] = json::strings(given.texts("applies_to"));
      item["confidence"] = given["confidence"].is_number() ? given["confidence"] : json::Value(0.5);
      json::Array& cited = item["evidence_refs"].emplace_array();
      for (const json::Value& reference : given.list("evidence_refs")) {
        if (const json::Value kept = take(json::Record(reference)); !kept.is_null())
          cited.push_back(kept);
      }
      items.push_back(std::move(item));
    }
    return items;
  }

  // Null for what the folder does not hold. A chart's id would otherwise name another chart here.
  json::Value take(const json::Record& reference) {
    const std::string phase = reference.text("phase");
    const research::Evidence evidence{
        wording::one_of("kind", reference.text("kind"), research::kEvidenceKinds),
        reference.text("ref_id"), research::phase_named(phase.empty() ? "execution" : phase),
        reference.text("title"), reference.text("summary")};
    if (const auto known = taken_.find(evidence.ref_id); known != taken_.end())
      return known->second;
    const bool is_snapshot = evidence.kind == "schema_snapshot";
    if (evidence.is_result() || is_snapshot) {
      warehouse::check_label("ref_id", evidence.ref_id);
      const fs::path file = path_ / "artifacts" /
                            (is_snapshot ? "schema_snapshots" : "query_results") /
                            (evidence.ref_id + ".json");
      if (const json::Record artifact = read_json(file); !artifact.value().is_null()) {
        if (is_snapshot)
          snapshots_[evidence.ref_id] = snapshot_of(artifact, file);
        else
          results_.push_back(result_of(evidence.ref_id, artifact, file));
        return taken_[evidence.ref_id] = evidence_.emplace_back(evidence.write());
      }
    }
    notes_.push_back(fmt::format("The folder does not hold the {} {}, so it is kept as a note.",
                                 evidence.kind, abbreviate(evidence.ref_id)));
    losses_.push_back(json::Object{
        {"id", research::short_id("mem_")},
        {"kind", "lost_evidence"},
        {"statement", fmt::format("Cerebro's {} {} was not imported. {} {}", evidence.kind,
                                  evidence.ref_id, evidence.title, evidence.summary)},
        {"applies_to", json::Array()},
        {"confidence", 0},
        {"evidence_refs", json::Array()}});
    return taken_[evidence.ref_id];
  }

  static std::int64_t written_at(const fs::path& file) {
    using namespace std::chrono;
    return duration_cast<milliseconds>(
               file_clock::to_sys(fs::last_write_time(file)).time_since_epoch())
        .count();
  }

  json::Object snapshot_of(const json::Record& artifact, const fs::path& file) const {
    return {{"source", warehouse_.source({}).name},
            {"table", artifact.text("database") + "." + artifact.text("table")},
            {"captured_at", format_instant(written_at(file))},
            {"columns", json::member(artifact["payload"], "columns")}};
  }

  warehouse::Result result_of(const std::string& id, const json::Record& artifact,
                              const fs::path& file) const {
    const std::vector<std::string> columns = artifact.texts("columns");
    const std::span<const json::Value> rows = artifact.list("rows");
    if (columns.empty()) throw malformed(file, "it has no columns");
    warehouse::Result result{{.id = id,
                              .created_at = written_at(file),
                              .sql = artifact.text("sql"),
                              .source = warehouse_.source({}).name,
                              .database = artifact.text("database"),
                              .row_count = rows.size(),
                              .truncated = artifact.integer("row_count") > std::ssize(rows),
                              .warnings = {"These rows were imported from Cerebro, and their types "
                                           "inferred. assay did not run the query."}}};
    for (const json::Value& row : rows) {
      if (!row.is_array() || row.get_array().size() != columns.size())
        throw malformed(file, "a row does not fit its columns");
      result.rows += json::write(with_exact_integers(row.get_array())) + '\n';
    }
    for (std::size_t at = 0; at < columns.size(); ++at)
      result.receipt.columns.push_back({columns[at], type_of(rows, at)});
    result.receipt.sha256 = sha256(warehouse::rows_as_array(result.rows));
    try {
      // With its tables known, the result is withheld should one become private.
      result.receipt.tables =
          warehouse_
              .admit({.sql = result.receipt.sql, .database = result.receipt.database},
                     CallContext().on_behalf_of(owner_))
              .tables();
    } catch (const Error& error) {
      notes_.push_back(
          fmt::format("The query of {} cannot be run again here: {}", id, error.what()));
    }
    return result;
  }

  void keep(const warehouse::Result& result) {
    try {
      // An import that was cut short may have stored it.
      warehouse_.receipts().load(result.receipt.id, owner_);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound) throw;
      warehouse::Result fresh = result;
      // With its original date, the result could expire before it is cited.
      fresh.receipt.warnings.push_back(
          "Cerebro wrote them at " +
          format_instant(std::exchange(fresh.receipt.created_at, unix_milliseconds())) + ".");
      warehouse_.receipts().save(fresh, owner_);
    }
    warehouse_.receipts().cite(result.receipt.id, owner_);
  }

  fs::path path_;
  const warehouse::Warehouse& warehouse_;
  const Caller& owner_;
  std::vector<std::string>& notes_;
  std::map<std::string, json::Value> taken_;
  json::Array evidence_;
  json::Array losses_;
  json::Object snapshots_;
  std::vector<warehouse::Result> results_;
};

bool import_query(const warehouse::SavedQuery& query, warehouse::SavedQueries& saved,
                  const Caller& owner) {
  warehouse::check_label("Its name", query.name);
  wording::filled("Its sql", query.request.sql, SIZE_MAX);
  try {
    if (saved.find(query.name, owner).request.sql == query.request.sql) return false;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    saved.save(query, /*overwrites=*/false, owner);
    return true;
  }
  throw Error(ErrorCode::kInvalidArgument, "Another query is saved under that name.",
              "Delete or rename one.");
}

Outcome attempt(std::string subject, const std::function<bool(std::vector<std::string>&)>& import) {
  Outcome outcome{std::move(subject), "failed"};
  try {
    outcome.verdict = import(outcome.notes) ? "imported" : "present";
  } catch (const Error& error) {
    outcome.notes = {error.with_hint()};
  }
  return outcome;
}

}  // namespace

std::vector<Outcome> import_saved_queries(const fs::path& file, warehouse::SavedQueries& saved,
                                          const Caller& owner) {
  const json::Record all = read_json(file);
  if (!all["queries"].is_object()) throw malformed(file, "it has no queries");
  std::vector<Outcome> outcomes;
  for (const auto& entry : all["queries"].get_object()) {
    const json::Record given(entry.value());
    const warehouse::SavedQuery query{
        entry.key(),
        given.text("description"),
        {.sql = given.text("sql"), .database = given.text("database")}};
    outcomes.push_back(attempt("query " + query.name, [&](const auto& /*notes*/) {
      return import_query(query, saved, owner);
    }));
  }
  return outcomes;
}

Outcome import_project(const fs::path& folder, research::ResearchProjects& projects,
                       const Caller& owner) {
  return attempt("project " + folder.filename().string(), [&](std::vector<std::string>& notes) {
    const json::Record project = read_json(folder / "project.json");
    const std::string id = project.text("project_id");
    if (!id.starts_with("rp_")) throw malformed(folder / "project.json", "it has no project_id");
    warehouse::check_label("project_id", id);
    return projects.adopt(
        id, [&] { return Folder(folder, projects, owner, notes).read(project); }, owner);
  });
}

}  // namespace assay::compat::cerebro
