#include "features/evm/rpc/rpc.h"

#include <algorithm>
#include <future>
#include "base/finally.h"
#include "base/text.h"
#include "features/evm/abi/bytes.h"

namespace assay::evm {

namespace {

std::string tag_of(std::string_view argument, std::string_view written) {
  std::string text = to_lower(trim(written));
  if (text.empty()) return "latest";
  if (is_one_of(text, {"latest", "earliest", "safe", "finalized"})) return text;
  std::erase_if(text, [](char c) { return c == '_' || c == ','; });
  std::string_view digits = text;
  const int base = consume(digits, "0x") ? 16 : 10;
  std::int64_t number = -1;
  if (std::from_chars(digits.begin(), digits.end(), number, base).ptr == digits.end() &&
      number >= 0)
    return quantity(number);
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} is no block: '{}'.", argument, abbreviate(written)),
              "Give a number, or latest, safe, finalized or earliest.");
}

std::string bytes_of(const json::Value& result) {
  std::optional<std::string> bytes = abi::unhex(json::text_of(result));
  if (!result.is_string() || !bytes) throw garbled("it is no hexadecimal data");
  return std::move(*bytes);
}

Error no_transaction(const std::string& hash) {
  return {
      ErrorCode::kNotFound, fmt::format("The node has no mined transaction {}.", hash),
      "Check the hash and the chain. A node may also have dropped its index of old transactions."};
}

}  // namespace

std::string quantity(std::int64_t number) {
  return fmt::format("{:#x}", number);
}

Rpc Rpc::over(std::int64_t count) const {
  Rpc rpc = *this;
  rpc.retries_.can_halve = count > 1;
  return rpc;
}

json::Value Rpc::ask(Method method, const json::Array& params) const {
  const std::string reply = ask_raw(method, params);
  try {
    if (json::Value parsed = json::parse(reply);
        parsed.is_object() && parsed.get_object().contains("result"))
      return std::move(parsed.at("result"));
  } catch (const Error&) {
    throw garbled("it is no JSON");
  }
  throw garbled("it has no result");
}

std::int64_t Rpc::chain_id() const {
  const json::Value id = ask(Method::kChainId, {});
  return read_quantity(json::text_of(id));
}

Block Rpc::block(std::string_view argument, std::string_view written) const {
  const std::string tag = tag_of(argument, written);
  const json::Record found(ask(Method::kGetBlock, {tag, false}));
  if (found.value().is_object())
    return {read_quantity(found.text("number")), found.text("hash"),
            read_quantity(found.text("timestamp"))};
  throw Error(ErrorCode::kNotFound,
              fmt::format("{}: the node has no block {}.", argument, trim(written)),
              tag == "latest" ? "It may still be syncing."
                              : fmt::format("Its latest is {}.", block(argument, "latest").number));
}

json::Record Rpc::transaction(const std::string& hash) const {
  json::Record found(ask(Method::kGetTransaction, json::strings(std::array{hash})));
  if (!found.value().is_object()) throw no_transaction(hash);
  return found;
}

std::string Rpc::receipt(const std::string& hash) const {
  std::string reply = ask_raw(Method::kGetReceipt, json::strings(std::array{hash}));
  if (reply.find("\"logs\"") == std::string::npos) throw no_transaction(hash);
  return reply;
}

std::vector<Frame> Rpc::frames(const std::string& hash, std::int64_t block) const {
  std::vector<Frame> frames;
  try {
    frames = frames_of_tree(
        ask_raw(Method::kDebugTrace, {hash, json::Object{{"tracer", "callTracer"}}}));
  } catch (const Fault& first) {
    if (first.kind() == Fault::Kind::kDown) throw;
    try {
      frames = frames_of_list(ask_raw(Method::kTraceTransaction, json::strings(std::array{hash})));
    } catch (const Fault& second) {
      throw Fault(second.kind() == Fault::Kind::kNoMethod ? first : second);
    }
  }
  if (frames.empty()) throw garbled("the transaction has no trace");
  for (Frame& frame : frames) {
    frame.block = block;
    frame.transaction = hash;
  }
  mark_undone(frames);
  return frames;
}

std::string Rpc::code(const std::string& address, std::int64_t block) const {
  return bytes_of(ask(Method::kGetCode, json::strings(std::array{address, quantity(block)})));
}

std::string Rpc::storage(const std::string& address, std::string_view slot,
                         std::int64_t block) const {
  const std::string bytes = bytes_of(ask(
      Method::kGetStorage, json::strings(std::array{address, abi::hex(slot), quantity(block)})));
  if (bytes.size() > abi::kWordBytes) throw garbled("a slot is longer than a word");
  return std::string(abi::kWordBytes - bytes.size(), '\0') + bytes;
}

std::string Rpc::call(const std::string& to, std::string_view data, std::int64_t block,
                      const std::string& from) const {
  json::Object message = {{"to", to}, {"data", abi::hex(data)}};
  if (!from.empty()) message["from"] = from;
  return bytes_of(ask(Method::kCall, {message, quantity(block)}));
}

std::string Rpc::call_with_code(const std::string& to, std::string_view data, std::int64_t block,
                                const std::string& host, const std::string& code) const {
  json::Object overrides;
  overrides[host] = json::Object{{"code", code}};
  const json::Object message = {{"to", to}, {"data", abi::hex(data)}};
  return bytes_of(ask(Method::kCall, {message, quantity(block), overrides}));
}

std::int64_t bisect(std::int64_t first, std::int64_t last,
                    const std::function<bool(std::int64_t)>& holds) {
  for (std::int64_t end = last + 1; first < end;) {
    const std::int64_t middle = first + ((end - first) / 2);
    if (holds(middle)) {
      end = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

void share_out(const Rpc& rpc, std::size_t count, std::int64_t workers,
               const std::function<void(std::size_t, const Rpc&)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&](const Rpc& own) {
    // After a failure the others stop too.
    const Finally stop([&] { next = count; });
    for (std::size_t index = next++; index < count; index = next++) work(index, own);
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(count, static_cast<std::size_t>(workers)))
    others.push_back(
        std::async(std::launch::async, take_turns, rpc.under(rpc.context().without_heartbeat())));
  take_turns(rpc);
  for (std::future<void>& other : others) other.get();
}

}  // namespace assay::evm
