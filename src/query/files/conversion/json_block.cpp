#include <memory>

#include "base/text.h"
#include "query/files/conversion/block.h"

namespace assay::files {
namespace {

// One position in a chunk's records, with where its values go. Either place may be missing.
struct JsonSlot {
  std::string key;  // As the records have it.
  FieldProfile* profile = nullptr;
  ColumnBuffer* column = nullptr;
  std::uint64_t last_parent =
      0;  // The last object that had it, from 1. For a column that is its row.
  std::uint64_t objects = 0;

  std::unordered_map<std::string_view, std::unique_ptr<JsonSlot>> children;
  std::vector<JsonSlot*> usual_order;  // Of the last object, which the next will likely repeat.
};

class JsonConverter {
 public:
  JsonConverter(const FileText& text, const Schema& schema, FieldProfile* profile)
      : text_(text), builder_(schema) {
    root_.profile = profile;
    for (std::size_t i = 0; i < text.keys.size(); ++i) {
      if (text.keys[i] != text.layout.header[i])
        renamed_.emplace(text.layout.header[i], text.keys[i]);
    }
  }

  Block convert(TextChunk& chunk, ArrayEdges edges) && {
    read_json_records(text_.file, chunk, edges, [this](const JsonNode& record) {
      ++block_.rows;
      add_members(root_, record, 0);
    });
    for (const auto& [key, slot] : root_.children) {
      if (slot->column != nullptr) slot->column->add_null(0, block_.rows - slot->last_parent);
    }
    std::move(builder_).finish(block_, text_.file);
    return std::move(block_);
  }

 private:
  using Kind = JsonNode::Kind;
  using Shape = Field::Shape;

  JsonSlot& child_of(JsonSlot& parent, std::string_view written) {
    if (const auto found = parent.children.find(written); found != parent.children.end())
      return *found->second;
    auto slot = std::make_unique<JsonSlot>(JsonSlot{.key = std::string(written)});
    const auto renamed = &parent == &root_ ? renamed_.find(written) : renamed_.end();
    const std::string key(renamed == renamed_.end() ? written : renamed->second);
    if (parent.profile != nullptr) slot->profile = parent.profile->child(key);
    if (slot->profile != nullptr) slot->profile->is_named = true;
    if (&parent == &root_) {
      slot->column = builder_.find(key);
      if (slot->column == nullptr) block_.fits = false;
    } else if (parent.column != nullptr) {
      for (ColumnBuffer& each : parent.column->children()) {
        if (each.field().key == key) slot->column = &each;
      }
      if (slot->column == nullptr && parent.column->field().shape != Shape::kJsonText)
        block_.fits = false;
    }
    const std::string_view own_key = slot->key;
    return *parent.children.emplace(own_key, std::move(slot)).first->second;
  }

  // The slot's column, if it has the shape of `node`. JSON text takes the whole node here.
  ColumnBuffer* column_for(JsonSlot& slot, const JsonNode& node, unsigned repetition) {
    if (slot.column == nullptr) return nullptr;
    const Shape shape = slot.column->field().shape;
    if (shape == Shape::kJsonText) {
      written_.clear();
      node.write(written_);
      slot.column->add_exactly(written_, repetition);
      return nullptr;
    }
    const bool is_scalar = node.kind != Kind::kArray && node.kind != Kind::kObject;
    const Shape wanted = node.kind == Kind::kArray ? Shape::kArray : Shape::kTuple;
    if (shape == (is_scalar ? Shape::kScalar : wanted)) return slot.column;
    block_.fits = false;
    return nullptr;
  }

  void add(JsonSlot& slot, const JsonNode& node, unsigned repetition) {
    if (slot.profile != nullptr) slot.profile->see(node.kind);
    if (node.kind == Kind::kNull) {
      if (slot.column != nullptr) slot.column->add_null(repetition);
      return;
    }
    ColumnBuffer* const column = column_for(slot, node, repetition);
    if (node.kind != Kind::kArray && node.kind != Kind::kObject) {
      ColumnProfile* const values = slot.profile == nullptr ? nullptr : &slot.profile->values;
      if (column != nullptr) {
        if (!column->add_text(node.text, repetition, values, block_.rows)) block_.fits = false;
      } else if (values != nullptr) {
        values->observe(node.text, block_.rows);
      }
      return;
    }
    if (column == nullptr && (slot.profile == nullptr || slot.profile->is_json_text())) return;
    if (node.kind == Kind::kArray) {
      add_items(slot, node, column, repetition);
    } else if (const std::size_t count = add_members(slot, node, repetition);
               column != nullptr && count < column->children().size()) {
      add_missing_members(slot, repetition);
    }
  }

  void add_items(JsonSlot& slot, const JsonNode& node, ColumnBuffer* column, unsigned repetition) {
    JsonSlot& element = child_of(slot, "");
    if (column != nullptr && node.size == 1) column->add_null(repetition);
    for (const JsonNode* item = node.first_child(); item != node.next(); item = item->next()) {
      add(element, *item, repetition);
      if (column != nullptr) repetition = column->depth() + 1;
    }
  }

  std::size_t add_members(JsonSlot& slot, const JsonNode& node, unsigned repetition) {
    const std::uint64_t object = ++slot.objects;
    std::size_t count = 0;
    for (const JsonNode* member = node.first_child(); member != node.next();
         member = member->next()) {
      if (count == slot.usual_order.size()) slot.usual_order.push_back(nullptr);
      JsonSlot*& child = slot.usual_order[count++];
      if (child == nullptr || child->key != member->key) child = &child_of(slot, member->key);
      const std::uint64_t last = std::exchange(child->last_parent, object);
      if (last == object) {
        if (slot.profile != nullptr) slot.profile->repeated_keys.add(member->key, block_.rows);
        if (child->column != nullptr) block_.fits = false;
      } else if (&slot == &root_ && child->column != nullptr) {
        if (last == 0) builder_.mark_given(*child->column);
        if (last + 1 < object) child->column->add_null(0, object - last - 1);
      }
      add(*child, *member, repetition);
    }
    return count;
  }

  static void add_missing_members(JsonSlot& slot, unsigned repetition) {
    for (ColumnBuffer& column : slot.column->children()) {
      const auto found = slot.children.find(column.field().key);
      if (found == slot.children.end() || found->second->last_parent != slot.objects)
        column.add_null(repetition);
    }
  }

  const FileText& text_;
  BlockBuilder builder_;
  std::unordered_map<std::string_view, std::string_view> renamed_;
  JsonSlot root_;
  std::string written_;
  Block block_;
};

}  // namespace

Block convert_json(const FileText& text, TextChunk& chunk, ArrayEdges edges, const Schema& schema,
                   FieldProfile* profile) {
  return JsonConverter(text, schema, profile).convert(chunk, edges);
}

}  // namespace assay::files
