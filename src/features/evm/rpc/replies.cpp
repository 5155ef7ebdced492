#include "features/evm/rpc/replies.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>
#include <charconv>
#include <set>
#include "base/text.h"
#include "features/evm/abi/bytes.h"

namespace assay::evm {

namespace {

using simdjson::dom::element;

// The EVM's 1,024 calls take two levels each.
constexpr std::size_t kMaxDepth = 2100;

class Reply {
 public:
  explicit Reply(const std::string& text, simdjson::dom::parser* kept = nullptr) {
    simdjson::dom::parser& parser = kept == nullptr ? parser_ : *kept;
    is_json_ = (kept != nullptr || parser.allocate(text.size(), kMaxDepth) == simdjson::SUCCESS) &&
               parser.parse(text).get(root_) == simdjson::SUCCESS;
  }

  std::optional<element> part(std::string_view key) const {
    element found;
    return is_json_ && root_[key].get(found) == simdjson::SUCCESS && !found.is_null()
               ? std::optional(found)
               : std::nullopt;
  }

  element result() const {
    if (const auto found = part("result")) return *found;
    throw garbled("it has no result");
  }

 private:
  simdjson::dom::parser parser_;
  element root_;
  bool is_json_ = false;
};

std::string_view text_of(simdjson::simdjson_result<element> value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

std::int64_t number_of(simdjson::simdjson_result<element> value) {
  std::int64_t number = 0;
  return value.get(number) == simdjson::SUCCESS ? number : read_quantity(text_of(value));
}

simdjson::dom::array list_of(simdjson::simdjson_result<element> value) {
  simdjson::dom::array list;
  if (value.get(list) != simdjson::SUCCESS) throw garbled("a list is missing");
  return list;
}

Log log_of(element item) {
  Log log{.block = number_of(item["blockNumber"]),
          .index = number_of(item["logIndex"]),
          .transaction_index = number_of(item["transactionIndex"]),
          .transaction = text_of(item["transactionHash"]),
          .address = text_of(item["address"]),
          .data = text_of(item["data"])};
  for (const element topic : list_of(item["topics"])) {
    if (log.topic_count == log.topic_places.size())
      throw garbled("a log has more than four topics");
    log.topic_places.at(log.topic_count++) = text_of(element(topic));
  }
  if (bool is_removed = false; item["removed"].get(is_removed) == simdjson::SUCCESS && is_removed)
    throw Fault(Fault::Kind::kRefused, "The node gave a log that a reorganisation has removed.");
  if (log.address.size() != 2 + (2 * abi::kAddressBytes) || log.data.empty())
    throw garbled("a log lacks its address or data");
  return log;
}

void fill(Frame& frame, simdjson::simdjson_result<element> action,
          simdjson::simdjson_result<element> outcome) {
  constexpr std::size_t kSelectorDigits = 10;
  frame.from = to_lower(text_of(action["from"]));
  frame.to = to_lower(text_of(action["to"]));
  if (const std::string_view value = text_of(action["value"]); !value.empty())
    frame.value = read_wide_quantity(value);
  if (const std::string_view gas = text_of(outcome["gasUsed"]); !gas.empty())
    frame.gas_used = read_quantity(gas);
  const std::string_view input = text_of(action["input"]);
  if (input.size() >= kSelectorDigits && !frame.type.starts_with("create"))
    frame.selector = to_lower(input.substr(0, kSelectorDigits));
  if (!frame.error.empty()) frame.output = abi::unhex(text_of(outcome["output"])).value_or("");
}

Frame listed_frame(element item) {
  Frame frame{.block = number_of(item["blockNumber"]),
              .transaction = to_lower(text_of(item["transactionHash"])),
              .type = to_lower(text_of(item["type"])),
              .error = std::string(text_of(item["error"]))};
  for (const element step : list_of(item["traceAddress"]))
    frame.path.push_back(number_of(element(step)));
  const auto action = item["action"];
  if (frame.type == "call") frame.type = to_lower(text_of(action["callType"]));
  fill(frame, action, item["result"]);
  if (frame.type == "create") frame.to = to_lower(text_of(item["result"]["address"]));
  if (is_one_of(frame.type, {"suicide", "selfdestruct"})) {
    frame.type = "selfdestruct";
    frame.from = to_lower(text_of(action["address"]));
    frame.to = to_lower(text_of(action["refundAddress"]));
    frame.value = read_wide_quantity(text_of(action["balance"]));
  }
  return frame;
}

void add_tree(element call, std::vector<std::int64_t>& path, std::vector<Frame>& frames) {
  Frame& frame = frames.emplace_back();
  frame.path = path;
  frame.type = to_lower(text_of(call["type"]));
  frame.error = text_of(call["error"]);
  if (frame.type.empty()) throw garbled("it is no call tree");
  fill(frame, element(call), element(call));
  simdjson::dom::array children;
  if (call["calls"].get(children) != simdjson::SUCCESS) return;
  path.push_back(0);
  for (const element child : children) {
    add_tree(child, path, frames);
    ++path.back();
  }
  path.pop_back();
}

}  // namespace

std::optional<Refusal> refusal_in(const std::string& reply) {
  // Most replies are spared a second parse.
  const auto has = [&](std::string_view text) { return reply.find(text) != std::string::npos; };
  if (!has("rror\"") && !has("\"_streamStatus\"")) return std::nullopt;
  const Reply parsed(reply);
  const std::optional<element> error = parsed.part("error");
  if (!error) {
    // Nethermind streams a large result, and says after it whether that was all.
    const std::optional<element> status = parsed.part("_streamStatus");
    if (!status || text_of(element(*status)) == "complete") return std::nullopt;
    return Refusal{.message = fmt::format("Its results are incomplete (_streamStatus: {})",
                                          abbreviate(text_of(element(*status))))};
  }
  Refusal refusal{.message = std::string(error->is_string() ? text_of(element(*error))
                                                            : text_of((*error)["message"]))};
  if ((*error)["code"].get(refusal.code) != simdjson::SUCCESS) refusal.code = 0;
  const auto data = (*error)["data"];
  refusal.data = text_of(data.is_object() ? data["data"] : data);
  return refusal;
}

std::size_t visit_logs(const std::string& reply, const std::function<void(const Log&)>& visit) {
  // A scan's threads would otherwise spend a tenth of their time on fresh pages.
  constexpr std::size_t kKeptBytes = std::size_t{8} << 20U;
  thread_local simdjson::dom::parser parser;
  const Reply parsed(reply, reply.size() <= kKeptBytes ? &parser : nullptr);
  const element result = parsed.result();
  std::size_t count = 0;
  for (const element item :
       result.is_object() ? list_of(result["logs"]) : list_of(element(result))) {
    visit(log_of(item));
    ++count;
  }
  return count;
}

bool Frame::moves_value() const {
  return is_one_of(type, {"call", "create", "create2", "selfdestruct"});
}

std::string Frame::place() const {
  return fmt::to_string(fmt::join(path, "."));
}

std::vector<Frame> frames_of_list(const std::string& reply) {
  const Reply parsed(reply);
  std::vector<Frame> frames;
  for (const element item : list_of(parsed.result())) {
    if (text_of(item["type"]) != "reward") frames.push_back(listed_frame(item));
  }
  return frames;
}

std::vector<Frame> frames_of_tree(const std::string& reply) {
  std::vector<Frame> frames;
  std::vector<std::int64_t> path;
  add_tree(Reply(reply).result(), path, frames);
  return frames;
}

void mark_undone(std::vector<Frame>& frames) {
  std::set<std::pair<std::string_view, std::vector<std::int64_t>>> failed;
  for (const Frame& frame : frames) {
    if (!frame.error.empty()) failed.emplace(frame.transaction, frame.path);
  }
  for (Frame& frame : frames) {
    std::pair above(std::string_view(frame.transaction), frame.path);
    while (!failed.contains(above) && !above.second.empty()) above.second.pop_back();
    frame.took_effect = !failed.contains(above);
  }
}

std::int64_t read_quantity(std::string_view text) {
  std::int64_t number = -1;
  if (!consume(text, "0x") ||
      std::from_chars(text.begin(), text.end(), number, 16).ptr != text.end() || number < 0)
    throw garbled("a number is missing or out of range");
  return number;
}

std::string read_wide_quantity(std::string_view text) {
  const bool has_prefix = consume(text, "0x");
  const auto bytes = abi::unhex((text.size() % 2 == 0 ? "0x" : "0x0") + std::string(text));
  if (!has_prefix || !bytes || bytes->size() > abi::kWordBytes)
    throw garbled("an amount is no number");
  return abi::digits_of(*bytes);
}

}  // namespace assay::evm
