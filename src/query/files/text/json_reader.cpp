#include "query/files/text/json_reader.h"

// Without NDEBUG, simdjson checks its own state at every step, which takes a third of its time.
#define NDEBUG
#include <fmt/core.h>
#include <simdjson.h>
#undef NDEBUG

#include <deque>

#include "base/json.h"
#include "base/json_events.h"
#include "base/text.h"

namespace assay::files {
namespace {

namespace ondemand = simdjson::ondemand;
using NodeKind = JsonNode::Kind;
using RecordVisitor = std::function<void(const JsonNode&)>;

// The nodes of one record, after a node that can make an object of it.
class RecordNodes {
 public:
  explicit RecordNodes(const RecordVisitor& visit) : visit_(visit) { nodes_.emplace_back(); }

  std::size_t add(NodeKind kind, std::string_view key, std::string_view text = {}) {
    JsonNode& node = nodes_.emplace_back();
    node.kind = kind;
    node.key = key;
    node.text = text;
    return nodes_.size() - 1;
  }
  void close(std::size_t node) {
    nodes_[node].size = static_cast<std::uint32_t>(nodes_.size() - node);
  }
  [[gnu::noinline]] std::string_view keep(std::string text) {
    return texts_.emplace_back(std::move(text));
  }

  void visit() {
    nodes_[0] = {NodeKind::kObject, static_cast<std::uint32_t>(nodes_.size())};
    nodes_[1].key = "value";
    visit_(nodes_[nodes_[1].kind == NodeKind::kObject ? 1 : 0]);
    nodes_.resize(1);
    if (!texts_.empty()) texts_.clear();
  }

 private:
  const RecordVisitor& visit_;
  std::vector<JsonNode> nodes_;
  std::deque<std::string> texts_;
};

bool is_json_number(std::string_view text) {
  consume(text, "-");
  const std::string_view whole = consume_digits(text);
  if (whole.empty() || (whole.size() > 1 && whole.front() == '0')) return false;
  if (consume(text, ".") && consume_digits(text).empty()) return false;
  if (!consume(text, "e") && !consume(text, "E")) return text.empty();
  if (!consume(text, "+")) consume(text, "-");
  return !consume_digits(text).empty() && text.empty();
}

// Reads strict JSON, as programs write it: an object on each line, or one array. Each function
// returns false at anything else.
class StrictReader {
 public:
  explicit StrictReader(const RecordVisitor& visit) : record_(visit) {}

  bool read_lines(std::string& text) {
    text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t end = std::min(text.find('\n', at), text.size());
      const std::string_view line = trim(std::string_view(text).substr(at, end - at));
      if (line.empty() && text.find_first_not_of(" \t\r", at) < end) return false;
      ondemand::document document;
      ondemand::value value;
      has_escapes_ = line.find('\\') != std::string_view::npos;
      if (!line.empty()) {
        if (!line.starts_with('{') || !line.ends_with('}') ||
            failed(parser_.iterate(&text[at], end - at, text.capacity() - at).get(document)) ||
            failed(document.get_value().get(value)) || !add(value, {}, 0) || !is_at_end(document))
          return false;
        visit();
      }
      at = end + 1;
    }
    return true;
  }

  bool read_items(std::string text) {
    text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
    ondemand::document document;
    ondemand::array items;
    has_escapes_ = text.find('\\') != std::string::npos;
    if (!trim(text).ends_with(']') || failed(parser_.iterate(text).get(document)) ||
        failed(document.get_array().get(items)))
      return false;
    for (auto item : items) {
      ondemand::value value;
      if (failed(item.get(value)) || !add(value, {}, 1)) return false;
      visit();
    }
    return records_ > 0 && is_at_end(document);
  }

  std::uint64_t records() const { return records_; }

 private:
  static bool failed(simdjson::error_code error) { return error != simdjson::SUCCESS; }
  static bool is_at_end(ondemand::document& document) {
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  }

  void visit() {
    record_.visit();
    ++records_;
  }

  [[gnu::always_inline]] bool add(ondemand::value& value, std::string_view key, std::size_t depth) {
    std::string_view text = value.raw_json_token();
    if (text.starts_with('{') || text.starts_with('[')) return add_nested(value, key, depth + 1);
    if (text.starts_with('"')) {
      if (has_escapes_) return add_escaped(value, key);
      record_.add(NodeKind::kString, key, text.substr(1, text.rfind('"') - 1));
      return !failed(value.get_raw_json_string().error());
    }
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    if (is_json_number(text)) {
      record_.add(NodeKind::kNumber, key,
                  contains(text, 'E') ? record_.keep(to_lower(text)) : text);
    } else {
      record_.add(text == "null" ? NodeKind::kNull : NodeKind::kBool, key, text);
      return text == "null" || text == "true" || text == "false";
    }
    return true;
  }

  bool add_escaped(ondemand::value& value, std::string_view key) {
    std::string_view text;
    if (failed(value.get_string().get(text))) return false;
    record_.add(NodeKind::kString, key, text);
    return true;
  }

  [[gnu::noinline]] bool add_nested(ondemand::value& value, std::string_view key,
                                    std::size_t depth) {
    const bool is_object = value.raw_json_token().starts_with('{');
    const std::size_t node = record_.add(is_object ? NodeKind::kObject : NodeKind::kArray, key);
    const bool is_read = depth < json::kMaxDepth &&
                         (is_object ? add_members(value, depth) : add_items(value, depth));
    record_.close(node);
    return is_read;
  }

  [[gnu::flatten]] bool add_members(ondemand::value& value, std::size_t depth) {
    ondemand::object members;
    if (failed(value.get_object().get(members))) return false;
    for (auto&& member : members) {
      if (failed(member.error())) return false;
      ondemand::field& field = member.value_unsafe();
      std::string_view key;
      if (!has_escapes_) {
        // The key's closing quote is the last before its value.
        key = {field.key().raw(), field.value().raw_json_token().data()};
        key = key.substr(0, key.rfind('"'));
      }
      if ((has_escapes_ && failed(field.unescaped_key().get(key))) ||
          !add(field.value(), key, depth))
        return false;
    }
    return true;
  }

  bool add_items(ondemand::value& value, std::size_t depth) {
    ondemand::array items;
    if (failed(value.get_array().get(items))) return false;
    for (auto item : items) {
      ondemand::value element;
      if (failed(item.get(element)) || !add(element, {}, depth)) return false;
    }
    return true;
  }

  ondemand::parser parser_;
  RecordNodes record_;
  std::uint64_t records_ = 0;
  bool has_escapes_ = false;  // Without any, a string is its own text.
};

// Reads JSON as people write it too, with comments and trailing commas, and says what is wrong.
class LenientReader final : public json::Listener {
 public:
  LenientReader(const DataFile& file, const RecordVisitor& visit) : file_(file), record_(visit) {}

  void read(std::string_view text, std::uint64_t first_line) {
    json::EventParser parser(*this, json::EventParser::Syntax::kCommentsAndTrailingCommas);
    std::string_view rest = text;
    try {
      // The parser has no document to end in a text of comments alone.
      while (skip_remarks(rest), !rest.empty()) parser.read(rest, /*last=*/true);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidArgument && error.code() != ErrorCode::kTooLarge)
        throw;
      const std::uint64_t line = first_line + count_line_ends({text.begin(), rest.begin()});
      if (!is_utf8(utf8_prefix(rest, 8))) throw not_utf8(file_, line);
      throw unreadable(fmt::format("at line {}, {}", line, error.what()));
    }
  }

  void begin_object() override { open(NodeKind::kObject); }
  void end_object(std::size_t) override { close(); }
  void begin_array() override {
    if (file_.format == Format::kJson && open_.empty() && !std::exchange(in_top_array_, true))
      return;
    open(NodeKind::kArray);
  }
  void end_array(std::size_t) override {
    if (open_.empty()) {
      in_top_array_ = false;
    } else {
      close();
    }
  }
  void key(std::string_view name) override { key_ = record_.keep(std::string(name)); }
  void string(std::string_view text) override { add(NodeKind::kString, std::string(text)); }
  void number(std::string_view text) override { add(NodeKind::kNumber, to_lower(text)); }
  void boolean(bool value) override { add(NodeKind::kBool, value ? "true" : "false"); }
  void null() override { add(NodeKind::kNull, "null"); }

 private:
  static void skip_remarks(std::string_view& text) {
    while (!text.empty()) {
      std::size_t size = is_space(text.front()) ? 1 : 0;
      if (text.starts_with("//")) size = std::min(text.find('\n'), text.size());
      if (text.starts_with("/*") && text.find("*/", 2) != std::string_view::npos)
        size = text.find("*/", 2) + 2;
      if (size == 0) return;
      text.remove_prefix(size);
    }
  }

  void open(NodeKind kind, std::string_view text = {}) {
    open_.push_back(record_.add(kind, std::exchange(key_, {}), text));
  }

  void add(NodeKind kind, std::string text) {
    open(kind, record_.keep(std::move(text)));
    close();
  }

  void close() {
    record_.close(open_.back());
    open_.pop_back();
    if (open_.empty()) record_.visit();
  }

  const DataFile& file_;
  RecordNodes record_;
  std::vector<std::size_t> open_;
  std::string_view key_;
  bool in_top_array_ = false;
};

}  // namespace

void JsonNode::write(std::string& out) const {
  if (kind == Kind::kString) {
    json::write_string(out, text);
  } else if (kind == Kind::kArray || kind == Kind::kObject) {
    out += kind == Kind::kArray ? '[' : '{';
    for (const JsonNode* child = first_child(); child != next(); child = child->next()) {
      if (child != first_child()) out += ',';
      if (kind == Kind::kObject) {
        json::write_string(out, child->key);
        out += ':';
      }
      child->write(out);
    }
    out += kind == Kind::kArray ? ']' : '}';
  } else {
    out += text;
  }
}

void read_json_records(const DataFile& file, TextChunk& chunk, ArrayEdges edges,
                       const RecordVisitor& visit) {
  const auto closed = [&](std::string_view text) {
    return fmt::format("{}{}{}", edges.at_start ? "[" : "", text, edges.at_end ? "]" : "");
  };
  std::uint64_t visited = 0;
  {
    StrictReader strict(visit);
    const bool has_items =
        edges.at_start || (file.format == Format::kJson && trim(chunk.text).starts_with('['));
    // A chunk that ends among items ends with a comma.
    if (has_items ? strict.read_items(
                        closed({chunk.text.data(), chunk.text.size() - (edges.at_end ? 1 : 0)}))
                  : strict.read_lines(chunk.text))
      return;
    visited = strict.records();
  }
  const RecordVisitor visit_the_rest = [&,
                                        seen = std::uint64_t{0}](const JsonNode& record) mutable {
    if (++seen > visited) visit(record);
  };
  LenientReader(file, visit_the_rest).read(closed(chunk.text), chunk.marks.front().line);
}

}  // namespace assay::files
