#include "query/files/json_reader.h"

#include <fmt/core.h>

#include "base/file_input.h"
#include "base/json.h"
#include "base/json_events.h"
#include "base/text.h"

namespace assay::files {
namespace {

using Kind = JsonNode::Kind;
using Visitor = std::function<void(const JsonNode&, std::size_t)>;

class RecordBuilder final : public json::Listener {
 public:
  RecordBuilder(bool splits_top_array, const Visitor& visit)
      : splits_top_array_(splits_top_array), visit_(visit) {}

  void begin_object() override { open(Kind::kObject); }
  void end_object(std::size_t) override { close(); }
  void begin_array() override {
    if (splits_top_array_ && open_.empty() && !std::exchange(in_top_array_, true)) return;
    open(Kind::kArray);
  }
  void end_array(std::size_t) override {
    if (open_.empty()) {
      in_top_array_ = false;
    } else {
      close();
    }
  }
  void key(std::string_view name) override { key_ = name; }
  void string(std::string_view text) override { add(Kind::kString, text); }
  void number(std::string_view text) override { add(Kind::kNumber, to_lower(text)); }
  void boolean(bool value) override { add(Kind::kBool, value ? "true" : "false"); }
  void null() override { add(Kind::kNull, "null"); }

  // Counts input, so that a record is refused before it is all in memory.
  void count_input(std::size_t bytes) {
    input_bytes_ += bytes;
    if (input_bytes_ <= kMaxRecordBytes) return;
    throw unreadable(
        fmt::format("one record is larger than {}; save it as an array or as JSON Lines",
                    readable_size(kMaxRecordBytes)));
  }

 private:
  void open(Kind kind, std::string_view text = {}) {
    bytes_ += text.size() + 8;
    open_.push_back({kind, std::exchange(key_, {}), std::string(text)});
  }

  void add(Kind kind, std::string_view text) {
    open(kind, text);
    close();
  }

  void close() {
    JsonNode node = std::move(open_.back());
    open_.pop_back();
    if (!open_.empty()) {
      open_.back().children.push_back(std::move(node));
      return;
    }
    visit_(node, std::exchange(bytes_, 0));
    input_bytes_ = 0;
  }

  bool splits_top_array_;
  const Visitor& visit_;
  std::vector<JsonNode> open_;
  std::string key_;
  bool in_top_array_ = false;
  std::size_t bytes_ = 0;
  std::size_t input_bytes_ = 0;
};

}  // namespace

void JsonNode::write(std::string& out) const {
  if (kind == Kind::kString) {
    json::write_string(out, text);
  } else if (kind == Kind::kArray || kind == Kind::kObject) {
    out += kind == Kind::kArray ? '[' : '{';
    for (const JsonNode& child : children) {
      if (&child != children.data()) out += ',';
      if (kind == Kind::kObject) {
        json::write_string(out, child.key);
        out += ':';
      }
      child.write(out);
    }
    out += kind == Kind::kArray ? ']' : '}';
  } else {
    out += text;
  }
}

void read_json_records(const DataFile& file, const CallContext& context, const Visitor& visit) {
  RecordBuilder builder(file.format == Format::kJson, visit);
  json::EventParser parser(builder, json::EventParser::Syntax::kCommentsAndTrailingCommas);
  FileInput input(file.path, context);
  std::ptrdiff_t line = 1;
  bool in_document = false;
  for (bool at_end = false; !at_end;) {
    const std::string_view chunk = input.next_chunk();
    at_end = chunk.empty();
    std::string_view rest = chunk;
    try {
      builder.count_input(chunk.size());
      if (at_end && in_document) parser.read(rest, /*last=*/true);
      while (in_document ? !rest.empty() : !std::ranges::all_of(rest, is_space)) {
        in_document = !parser.read(rest, /*last=*/false);
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidArgument && error.code() != ErrorCode::kTooLarge)
        throw;
      line += std::ranges::count(chunk.substr(0, chunk.size() - rest.size()), '\n');
      throw unreadable(is_utf8(utf8_prefix(rest, 8))
                           ? fmt::format("at line {}, {}", line, error.what())
                           : fmt::format("line {} is not UTF-8 text", line));
    }
    line += std::ranges::count(chunk, '\n');
  }
}

}  // namespace assay::files
