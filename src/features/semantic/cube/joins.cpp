#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/cube/definitions.h"

// A faulty join stays in the model. Without it, a query would silently take a longer way round.
namespace assay::semantic::cube {
namespace {

class JoinLinker {
 public:
  JoinLinker(Model& model, const UnreadNames& unread)
      : model_(model), unread_(unread), missing_(model.tables.size()) {}

  void link() {
    Table missing;
    for (std::size_t at = 0; at < missing_; ++at) {
      for (Join& join : model_.tables[at].joins) {
        link(at, join);
        if (join.target == missing_ && !missing.is_faulty) missing = {join};
      }
    }
    for (Table& table : model_.tables) {
      // It may have been meant to inherit joins.
      if (table.is_faulty) add_possible_joins(table);
    }
    if (!missing.is_faulty) return;
    missing.name = "a missing cube";
    missing.is_public = false;
    add_possible_joins(missing);
    model_.tables.push_back(std::move(missing));
  }

 private:
  void link(std::size_t table, Join& join) {
    const auto target = model_.table_positions.find(join.name);
    if (target != model_.table_positions.end()) {
      join.target = target->second;
      if (join.target != table) return;
      return disable(
          model_, join,
          join.place.fault(join.name + " joins itself.", "Join a cube that extends it."));
    }
    join.target = meant_by(table, join).value_or(missing_);
    if (join.name.empty()) return;
    disable(
        model_, join,
        join.place.fault("There is no cube " + join.name + " to join.",
                         unread_.contains(join.name) ? "It may be in a file that could not be read."
                                                     : nearest_cubes(model_, join.name)));
  }

  // The cube whose name has a slip in this join: one that its SQL names, or one a letter away.
  std::optional<std::size_t> meant_by(std::size_t table, const Join& join) {
    if (unread_.contains(join.name)) return std::nullopt;
    const auto is_free = [&](const std::string& name) {
      return name != model_.tables[table].name && model_.table_positions.contains(name) &&
             std::ranges::count(model_.tables[table].joins, name, &Join::name) == 0;
    };
    for (const Piece& piece : join.condition.pieces) {
      if (piece.kind != Piece::Kind::kBraces) continue;
      const std::string name = piece.text.substr(0, piece.text.find('.'));
      if (is_free(name)) return model_.table_positions.at(name);
    }
    if (near_.empty()) index_near_names();
    for (const std::string& key : shortenings(join.name)) {
      const auto found = near_.find(key);
      if (found != near_.end() && is_free(found->second))
        return model_.table_positions.at(found->second);
    }
    return std::nullopt;
  }

  // Two names that are a letter apart have one of these in common.
  static std::vector<std::string> shortenings(const std::string& name) {
    std::vector<std::string> all = {to_lower(name)};
    for (std::size_t at = 0; at < name.size(); ++at) all.push_back(to_lower(name).erase(at, 1));
    return all;
  }

  void index_near_names() {
    for (const Table& table : model_.tables) {
      for (std::string& key : shortenings(table.name)) near_.emplace(std::move(key), table.name);
    }
  }

  // To each cube that a file names which could not be read.
  void add_possible_joins(Table& table) const {
    for (const std::string& name : unread_) {
      const auto target = model_.table_positions.find(name);
      if (target == model_.table_positions.end()) continue;
      Join& join = table.joins.emplace_back(Join{table, target->second});
      join.name = name;
    }
  }

  Model& model_;
  const UnreadNames& unread_;
  std::size_t missing_;  // The position of the table that stands for all missing cubes.
  std::map<std::string, std::string> near_;
};

}  // namespace

void link_joins(Model& model, const UnreadNames& unread) {
  JoinLinker(model, unread).link();
}

}  // namespace assay::semantic::cube
