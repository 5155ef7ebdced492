#include <fmt/core.h>

#include <unordered_map>

#include "base/file_input.h"
#include "base/text.h"
#include "query/files/json_reader.h"
#include "query/files/table_copy.h"

namespace assay::files {
namespace {

using Kind = JsonNode::Kind;

// Beyond these, an object is a map rather than a record, and is kept as JSON text.
constexpr std::size_t kMaxNestedKeys = 200;
constexpr int kMaxTypedDepth = 12;

// Such as "1,5" or "1 000": a number to some readers, and not as JSON writes one.
bool is_local_number(std::string_view text) {
  text = trim(text);
  return (read_number(text, DecimalMark::kPoint) || read_number(text, DecimalMark::kComma)) &&
         !Decimal::parse(text);
}

// What one position in the records has held, and then how to write it.
class Shape {
 public:
  explicit Shape(std::string key = {}, int depth = 0) : key_(std::move(key)), depth_(depth) {}

  void observe(const JsonNode& node, std::uint64_t record) {
    seen_.insert(node.kind);
    if (is_json_text()) {
      children_.clear();
    } else if (node.kind == Kind::kArray) {
      if (children_.empty()) children_.emplace_back("", depth_ + 1);
      for (const JsonNode& item : node.children) children_.front().observe(item, record);
    } else if (node.kind == Kind::kObject) {
      observe_members(node, record);
    } else if (node.kind != Kind::kNull) {
      profile_.observe(node.text, record);
      if (node.kind == Kind::kString && is_local_number(node.text)) has_local_number_ = true;
    }
  }

  // For objects.
  std::vector<ColumnBuffer> plan_fields(const std::string& prefix, TableCopy& copy) const {
    ColumnNamer namer;
    std::vector<ColumnBuffer> fields;
    fields.reserve(children_.size());
    for (const Shape& child : children_) {
      const std::string name = namer.next(child.key_);
      fields.push_back(child.plan(name, prefix + name, copy));
    }
    return fields;
  }

  // For objects. `field(i)` is the buffer of the i-th planned field.
  template <class Field>
  void write_fields(const JsonNode& node, Field field) const {
    std::vector<const JsonNode*> members(children_.size());
    for (const JsonNode& member : node.children) {
      const auto found = positions_.find(member.key);
      if (found == positions_.end()) throw unreadable("it changed while it was being read");
      members[found->second] = &member;
    }
    for (std::size_t i = 0; i < children_.size(); ++i) {
      members[i] == nullptr ? field(i).add_null() : children_[i].write(*members[i], field(i));
    }
  }

 private:
  bool saw(Kind kind) const { return seen_.contains(kind); }

  bool is_json_text() const {
    if (!saw(Kind::kArray) && !saw(Kind::kObject)) return false;
    return depth_ > kMaxTypedDepth || is_map_ || seen_.size() - seen_.count(Kind::kNull) > 1;
  }

  // An object that never has a key has no tuple to match.
  bool writes_json_text() const {
    return is_json_text() || (saw(Kind::kObject) && children_.empty());
  }

  void observe_members(const JsonNode& node, std::uint64_t record) {
    ++objects_;
    for (const JsonNode& member : node.children) {
      const auto [position, is_new] = positions_.try_emplace(member.key, children_.size());
      if (is_new && depth_ == 0 && children_.size() == kMaxColumns) {
        throw unreadable(fmt::format("its records have more than {} different keys", kMaxColumns));
      }
      // ClickHouse refuses a tuple with a field named null.
      if (is_new && depth_ > 0 &&
          (children_.size() == kMaxNestedKeys || trim(member.key) == "null")) {
        is_map_ = true;
        return;
      }
      if (is_new) children_.emplace_back(member.key, depth_ + 1);
      Shape& child = children_[position->second];
      if (std::exchange(child.last_object_, objects_) == objects_) {
        throw unreadable(
            fmt::format("record {} has the key '{}' twice", record, abbreviate(member.key)));
      }
      child.observe(member, record);
    }
  }

  ColumnBuffer plan(std::string name, const std::string& path, TableCopy& copy) const {
    if (writes_json_text()) {
      copy.report(path, {.note = "has no fixed shape and is JSON text: use JSONExtract on it."});
      return ColumnBuffer::scalar(std::move(name), {});
    }
    if (saw(Kind::kArray) || saw(Kind::kObject)) {
      if (saw(Kind::kNull)) {
        copy.report(path,
                    {.note = saw(Kind::kArray) ? "has nulls, which read as empty arrays."
                                               : "has nulls, which read as NULL in every field."});
      }
      return saw(Kind::kArray)
                 ? ColumnBuffer::array(std::move(name),
                                       children_.front().plan("", path + "[]", copy))
                 : ColumnBuffer::tuple(std::move(name), plan_fields(path + ".", copy));
    }
    const ColumnVerdict verdict = decide_scalar();
    copy.report(path, verdict);
    return ColumnBuffer::scalar(std::move(name), verdict.plan);
  }

  // JSON states its types, so only dates, which it lacks, are read out of strings.
  ColumnVerdict decide_scalar() const {
    // Beside "1,5", the number 1.234 would be read as 1234.
    if (saw(Kind::kNumber) && has_local_number_) {
      return {.warning = "stays text: it mixes numbers with strings that spell them another way."};
    }
    ColumnVerdict verdict = profile_.decide({DecimalMark::kPoint, DecimalMark::kPoint}, "record");
    const ColumnPlan::Kind kind = verdict.plan.kind;
    if (saw(Kind::kNumber) || saw(Kind::kBool) || kind == ColumnPlan::Kind::kText ||
        kind == ColumnPlan::Kind::kDate || kind == ColumnPlan::Kind::kTimestamp) {
      return verdict;
    }
    if (kind == ColumnPlan::Kind::kBool) return {};
    return {.warning = "stays text: its numbers are in quotes, so it sorts and compares as text."};
  }

  void write(const JsonNode& node, ColumnBuffer& column) const {
    if (node.kind == Kind::kNull) {
      column.add_null();
    } else if (writes_json_text()) {
      std::string text;
      node.write(text);
      column.add_text(text);
    } else if (!saw(node.kind)) {
      throw unreadable("it changed while it was being read");
    } else if (node.kind == Kind::kArray) {
      for (const JsonNode& item : node.children) children_.front().write(item, column.child(0));
      column.end_array(node.children.size());
    } else if (node.kind == Kind::kObject) {
      write_fields(node, [&](std::size_t i) -> ColumnBuffer& { return column.child(i); });
    } else {
      column.add_text(node.text);
    }
  }

  std::string key_;
  int depth_;
  std::set<Kind> seen_;
  ColumnProfile profile_;
  std::vector<Shape> children_;  // An object's fields, or an array's one element.
  std::unordered_map<std::string, std::size_t> positions_;
  bool is_map_ = false;
  bool has_local_number_ = false;
  std::uint64_t objects_ = 0;
  std::uint64_t last_object_ = 0;
};

// A record that is no object is a row with the one column `value`.
void for_each_row(const DataFile& file, const CallContext& context,
                  const std::function<void(const JsonNode&, std::size_t)>& visit) {
  read_json_records(file, context, [&](const JsonNode& record, std::size_t bytes) {
    if (record.kind == Kind::kObject) {
      visit(record, bytes);
      return;
    }
    JsonNode row{.kind = Kind::kObject, .children = {record}};
    row.children.front().key = "value";
    visit(row, bytes);
  });
}

}  // namespace

TableCopy copy_json(const DataFile& file, const fs::path& target, const CallContext& context) {
  Shape shape;
  std::uint64_t records = 0;
  for_each_row(file, context,
               [&](const JsonNode& row, std::size_t) { shape.observe(row, ++records); });

  TableCopy copy;
  std::vector<ColumnBuffer> columns = shape.plan_fields("", copy);
  if (columns.empty()) throw unreadable("it is empty");
  const auto holds_rows = [](const ColumnBuffer& column) {
    return column.type().starts_with("Array(Tuple(");
  };
  if (const auto list = std::ranges::find_if(columns, holds_rows);
      records == 1 && list != columns.end()) {
    copy.warnings.push_back(
        fmt::format("The file is one object, so the table has one row. ARRAY JOIN {} gives a row "
                    "for each item.",
                    abbreviate(list->name())));
  }
  NativeWriter writer(target, std::move(columns));
  for_each_row(file, context, [&](const JsonNode& row, std::size_t bytes) {
    shape.write_fields(row, [&](std::size_t i) -> ColumnBuffer& { return writer.columns()[i]; });
    writer.end_row(bytes);
  });
  copy.finish(writer);
  return copy;
}

}  // namespace assay::files
