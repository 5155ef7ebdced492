#include "server/mcp/rpc.h"

#include <cmath>

#include "base/error.h"
#include "base/json_events.h"
#include "base/text.h"

namespace assay::mcp {
namespace {

// Notes the top-level id while a document is read, until its fault stops the reading.
class IdListener final : public json::Listener {
 public:
  void begin_object() override { enter(); }
  void end_object(std::size_t /*members*/) override { --depth_; }
  void begin_array() override { enter(); }
  void end_array(std::size_t /*items*/) override { --depth_; }
  void key(std::string_view name) override { is_next_ = depth_ == 1 && name == "id"; }
  void string(std::string_view text) override {
    if (is_next_) id_ = text;
  }
  void number(std::string_view text) override {
    if (const auto whole = parse_number<std::int64_t>(text); whole && is_next_) id_ = *whole;
  }
  void boolean(bool /*value*/) override {}
  void null() override {}

  const json::Value& id() const { return id_; }

 private:
  void enter() {
    ++depth_;
    is_next_ = false;
  }

  int depth_ = 0;
  bool is_next_ = false;
  json::Value id_;
};

json::Value leading_id(std::string_view text) {
  IdListener listener;
  try {
    json::EventParser(listener, json::EventParser::Syntax::kStrict).read(text, false);
    return listener.id();
  } catch (const Error&) {
    return listener.id();
  }
}

// The TypeScript clients write the id last. From there on, the rest must be the end of one object.
json::Value trailing_id(std::string_view text) {
  const std::size_t start = text.rfind("\"id\"");
  if (start == std::string_view::npos) return nullptr;
  try {
    return id_of(json::parse("{" + std::string(text.substr(start))));
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

json::Value id_of(const json::Value& message) {
  const json::Value& id = json::member(message, "id");
  const bool is_whole =
      id.is_number() && (!id.is_double() || std::trunc(id.get_double()) == id.get_double());
  if (id.is_string() || is_whole) return id;
  return nullptr;
}

json::Value salvage_id(std::string_view start, std::string_view end) {
  constexpr std::size_t kSearchedBytes = 4096;
  json::Value id = leading_id(start.substr(0, kSearchedBytes));
  if (!id.is_null()) return id;
  return trailing_id(end.substr(end.size() - std::min(end.size(), kSearchedBytes)));
}

json::Value parse_message(std::string_view text) {
  try {
    return json::parse(text);
  } catch (const Error& error) {
    throw RpcError(
        error.code() == ErrorCode::kTooLarge ? RpcCode::kInvalidRequest : RpcCode::kParseError,
        is_utf8(text) ? error.what() : "The message is not valid UTF-8.");
  }
}

std::optional<Message> read_message(json::Value value) {
  const auto invalid = [](const char* message) {
    return RpcError(RpcCode::kInvalidRequest, message);
  };
  json::Object* object = value.if_object();
  if (object == nullptr) throw invalid("A message must be a JSON object.");
  if (!object->contains("method") && (object->contains("result") || object->contains("error"))) {
    return std::nullopt;
  }
  if (json::member(value, "jsonrpc") != "2.0") throw invalid("jsonrpc must be \"2.0\".");
  if (!json::member(value, "method").is_string()) throw invalid("method must be a string.");
  json::Value id = id_of(value);
  if (id.is_null() && object->contains("id")) throw invalid("id must be a string or an integer.");
  std::string method(json::text_of(json::member(value, "method")));
  return Message{std::move(id), std::move(method), std::move((*object)["params"])};
}

std::string write_result(const json::Value& id, const json::Fields& result) {
  std::string out = result.write(R"({"jsonrpc":"2.0","id":)" + json::write(id) + R"(,"result":)");
  out += '}';
  return out;
}

std::string write_error(const json::Value& id, const RpcError& error, std::string_view revision) {
  json::Object body = {{"code", static_cast<int>(error.code())}, {"message", error.what()}};
  if (!error.data().empty()) body["data"] = error.data();
  json::Object message = {{"jsonrpc", "2.0"}, {"id", id}, {"error", std::move(body)}};
  // JSON-RPC writes an unknown id as null; MCP has left it out since this revision.
  if (id.is_null() && revision >= "2025-11-25") message.erase("id");
  return json::write(std::move(message));
}

std::string write_notification(std::string_view method, json::Object params) {
  return json::write(
      json::Object{{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}});
}

}  // namespace assay::mcp
