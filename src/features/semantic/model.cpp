#include "features/semantic/model.h"

#include <array>

#include "base/nearest.h"
#include "base/text.h"
#include "query/sql/names.h"

namespace assay::semantic {
namespace {

// The guard admits no more.
constexpr std::size_t kMaxWrittenBytes = 256 << 10;

template <class Part>
const Part* named(const std::vector<Part>& parts, std::string_view name) {
  const auto found = std::ranges::find(parts, name, &Part::name);
  return found == parts.end() ? nullptr : &*found;
}

// Finds how large and how deep each definition is, with its references written out.
class Expander {
 public:
  struct Extent {
    std::size_t bytes = 0;
    std::size_t depth = 0;
  };

  explicit Expander(const Model& model) : model_(model) {}

  template <class Part>
  void check(Part& part, const std::function<void(Definition&, const Error&)>& on_fault) {
    try {
      measure(part);
    } catch (const Error& error) {
      if (!on_fault) throw;
      path_.clear();
      part.sql = {};
      if constexpr (std::is_same_v<Part, Metric>) {
        part.filters.clear();
        part.inputs.clear();
      }
      on_fault(part, error);
    }
  }

 private:
  template <class Part>
  Extent measure(const Part& part) {
    if (const auto known = extents_.find(&part); known != extents_.end()) return known->second;
    if (const auto again = std::ranges::find(path_, &part); again != path_.end()) {
      std::string cycle;
      for (const Definition* step : std::span(again, path_.end())) cycle += step->name + " -> ";
      throw part.place.fault("There is a cycle of references: " + cycle + part.name + ".");
    }
    path_.push_back(&part);
    Extent extent;
    if (path_.size() <= kMaxReferenceDepth) add_parts(part, extent);
    if (path_.size() + extent.depth > kMaxReferenceDepth) {
      throw part.place.fault(path_.front()->name + " has references more than " +
                             std::to_string(kMaxReferenceDepth) + " deep.");
    }
    if (extent.bytes > kMaxWrittenBytes) {
      throw part.place.fault(part.name + " is more than " + readable_size(kMaxWrittenBytes) +
                             " of SQL with its references written out.");
    }
    path_.pop_back();
    return extents_[&part] = extent;
  }

  static void add(Extent inner, Extent& extent) {
    extent.bytes += inner.bytes + 1;
    extent.depth = std::max(extent.depth, inner.depth + 1);
  }

  void add(const Fragment& fragment, Extent& extent) {
    extent.bytes += fragment.text.size();
    for (const Piece& piece : fragment.pieces) {
      if (piece.kind == Piece::Kind::kSource) add(measure(model_.tables[piece.table]), extent);
      if (piece.kind == Piece::Kind::kMetric) add(measure(model_.metrics[piece.index]), extent);
      if (piece.kind == Piece::Kind::kDimension)
        add(measure(model_.tables[piece.table].dimensions[piece.index]), extent);
      const Metric* filtering =
          piece.kind == Piece::Kind::kMetricItem ? model_.metric(piece.text) : nullptr;
      if (filtering != nullptr) add(measure(*filtering), extent);
    }
  }

  void add_parts(const auto& part, Extent& extent) { add(part.sql, extent); }

  void add_parts(const Metric& metric, Extent& extent) {
    add(metric.sql, extent);
    for (const Fragment& filter : metric.filters) add(filter, extent);
    for (const Input& input : metric.inputs) {
      add(measure(model_.metrics[input.metric]), extent);
      for (const Fragment& filter : input.filters) add(filter, extent);
    }
  }

  const Model& model_;
  std::map<const Definition*, Extent> extents_;
  std::vector<const Definition*> path_;
};

}  // namespace

std::string refusal_of(const Definition& definition) {
  if (definition.is_faulty) return definition.unsupported;
  return definition.place.text() + ": " + definition.name + " uses " + definition.unsupported +
         ", which assay does not support. It is refused, since to ignore that could give a wrong "
         "number or show what should be hidden.";
}

std::string unit_named(std::string_view written) {
  if (is_one_of(written, {"percent", "%"})) return "%";
  const bool is_code = written.size() == 3 && std::ranges::all_of(written, is_upper);
  return is_code || is_one_of(written, {"fraction", "$", "€", "£", "¥"}) ? std::string(written)
                                                                         : "";
}

sql::TableName relation_named(std::string_view sql) {
  std::vector<std::string> parts = split(trim(sql), '.');
  parts.insert(parts.begin(), "");
  const auto plain = [](std::string_view part) {
    return std::string(part.size() < 2 ? part : sql::unquoted(part));
  };
  return {plain(parts[parts.size() - 2]), plain(parts.back())};
}

sql::TableName Table::stored_table(bool with_its_columns) const {
  if (!is_select) return relation;
  std::string text = sql.text;
  std::ranges::replace_if(text, is_space, ' ');
  std::vector<std::string> words = split(text, ' ');
  std::erase(words, "");
  const auto is_keyword = [](const std::string& word) {
    return is_one_of(to_lower(word), {"from", "distinct"});
  };
  const bool is_whole = words.size() > 2 && !contains(text, '(') &&
                        std::ranges::find_if(words, is_keyword) == words.end() - 2 &&
                        (!with_its_columns || (words.size() == 4 && words[1] == "*"));
  return is_whole ? relation_named(words.back()) : sql::TableName();
}

std::string_view name_of(ValueType type) {
  return std::array{"categorical", "string", "number", "boolean", "time"}.at(
      static_cast<std::size_t>(type));
}

std::string_view name_of(Metric::Kind kind) {
  return std::array{"simple", "derived", "ratio", "cumulative", "conversion", "multi_stage"}.at(
      static_cast<std::size_t>(kind));
}

std::string_view name_of(Model::Format format) {
  return std::array{"cube", "dbt", "registry"}.at(static_cast<std::size_t>(format));
}

const Dimension* Table::dimension(std::string_view wanted) const {
  return named(dimensions, wanted);
}

const Entity* Table::entity(std::string_view wanted) const {
  return named(entities, wanted);
}

std::vector<const Dimension*> Table::with_role(Dimension::Role role) const {
  std::vector<const Dimension*> found;
  for (const Dimension& each : dimensions) {
    if (each.role == role) found.push_back(&each);
  }
  return found;
}

void Model::link_inputs() {
  std::vector<std::string> names;
  for (const Metric& each : metrics) {
    if (!metric_positions.try_emplace(each.name, names.size()).second)
      throw each.place.fault("Two metrics are named " + each.name + ".");
    names.push_back(each.name);
  }
  for (Metric& each : metrics) {
    for (Input& input : each.inputs) {
      const auto found = metric_positions.find(input.name);
      if (found == metric_positions.end()) {
        throw each.place.fault(
            each.name + " uses the metric " + input.name + ", which is not defined.",
            nearest_hint(input.name, names));
      }
      input.metric = found->second;
    }
  }
}

void Model::check_references(const std::function<void(Definition&, const Error&)>& on_fault) {
  Expander expander(*this);
  for (Table& table : tables) {
    expander.check(table, on_fault);
    for (Dimension& dimension : table.dimensions) expander.check(dimension, on_fault);
  }
  for (Metric& each : metrics) expander.check(each, on_fault);
}

void Model::list_tables() {
  for (const Table& table : tables) {
    const std::size_t position = topics.size();
    Topic& topic = topics.emplace_back(Topic{table});
    const std::string prefix =
        format == Format::kDbt && !table.primary_entity.empty() ? table.primary_entity + "__" : "";
    for (const Dimension& dimension : table.dimensions) {
      topic.members.push_back(
          {dimension, Member::Kind::kDimension, dimension.type, position, topic.members.size()});
      topic.members.back().name.insert(0, prefix);
    }
  }
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    Metric& each = metrics[at];
    const std::vector<const Metric*> aggregates = aggregates_of(each);
    if (!aggregates.empty()) each.table = aggregates.front()->table;
    topics.at(each.table)
        .members.push_back({each, Member::Kind::kMetric, each.type, each.table, at});
  }
}

void Model::index_members() {
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    for (std::size_t at = 0; at < topics[topic].members.size(); ++at) {
      const Member& each = topics[topic].members[at];
      // Only Cube's dimensions have names that no other has.
      if (format != Format::kCube && each.kind != Member::Kind::kMetric) continue;
      if (!member_positions.try_emplace(each.name, topic, at).second)
        throw each.place.fault("Two members are named " + each.name + ".");
    }
  }
}

const Member* Model::member(std::string_view name) const {
  const auto found = member_positions.find(name);
  if (found == member_positions.end()) return nullptr;
  return &topics[found->second.first].members[found->second.second];
}

const Topic& Model::topic_of(const Member& member) const {
  return topics[member_positions.at(member.name).first];
}

const Metric* Model::metric(std::string_view name) const {
  const auto found = metric_positions.find(name);
  return found == metric_positions.end() ? nullptr : &metrics[found->second];
}

std::vector<const Metric*> Model::aggregates_of(const Metric& metric) const {
  if (metric.kind == Metric::Kind::kAggregate) return {&metric};
  std::vector<const Metric*> all;
  for (const Input& input : metric.inputs) {
    for (const Metric* each : aggregates_of(metrics[input.metric])) {
      if (!contains(all, each)) all.push_back(each);
    }
    if (metric.kind == Metric::Kind::kConversion) break;
  }
  return all;
}

std::vector<std::string> Model::member_names(std::optional<Member::Kind> kind) const {
  std::vector<std::string> names;
  for (const Topic& topic : topics) {
    for (const Member& each : topic.members) {
      if (topic.is_public && each.is_public && (!kind || each.kind == *kind))
        names.push_back(each.name);
    }
  }
  return names;
}

}  // namespace assay::semantic
