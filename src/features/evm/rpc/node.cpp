#include "features/evm/rpc/node.h"

#include <algorithm>
#include <cmath>
#include <thread>
#include "base/text.h"
#include "features/evm/abi/bytes.h"

namespace assay::evm {

namespace {

using Kind = Fault::Kind;

constexpr auto kMethodNames = std::to_array<std::string_view>(
    {"eth_chainId", "eth_getBlockByNumber", "eth_getCode", "eth_getStorageAt", "eth_call",
     "eth_getLogs", "eth_getTransactionByHash", "eth_getTransactionReceipt", "trace_filter",
     "trace_transaction", "debug_traceTransaction"});

constexpr std::size_t kMaxHalvableBytes = std::size_t{16} << 20U;
constexpr std::size_t kMaxBytes = std::size_t{256} << 20U;
constexpr double kMaxPauseSeconds = 60;

std::string_view name_of(Method method) {
  return kMethodNames.at(static_cast<std::size_t>(method));
}

bool mentions(const std::string& text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return text.find(phrase) != std::string::npos; });
}

bool tells_of_size(const std::string& lower) {
  return mentions(lower, {" range", "blocks", "results", "too large", "response size"}) &&
         !mentions(lower, {"pruned", "per second"});
}

CallContext::Clock::time_point after(double seconds) {
  return CallContext::Clock::now() + std::chrono::duration_cast<CallContext::Clock::duration>(
                                         std::chrono::duration<double>(seconds));
}

void wait_until(CallContext::Clock::time_point time, const CallContext& context) {
  while (CallContext::Clock::now() < time) {
    context.check();
    std::this_thread::sleep_for(CallContext::kPollInterval);
  }
}

// Nethermind puts a word before the digits.
std::string revert_data(const std::string& text) {
  const std::size_t start = text.find("0x");
  return start == std::string::npos ? "" : abi::unhex(text.substr(start)).value_or("");
}

}  // namespace

struct Node::Attempt {
  enum class Retry : std::uint8_t { kNever, kSoon, kAfterPause };

  std::optional<Fault> fault;
  Retry retry = Retry::kNever;
  double pause = 0;
  std::string reply;
};

// No standard gives these causes codes of their own, so they are told by the clients' words.
Node::Attempt Node::judge(Method method, const Refusal& refusal) const {
  const std::string lower = to_lower(refusal.message + " " + refusal.data.substr(0, 200));
  std::string words = service_.scrubbed(refusal.message);
  if (!words.ends_with('.')) words += '.';
  // Such a message may also speak of plans, archives or request limits.
  if ((method == Method::kGetLogs || method == Method::kTraceFilter) && tells_of_size(lower))
    return {Fault(Kind::kRefused,
                  fmt::format("The node at {} refused {}: {}", setting_, name_of(method), words))};
  if (method == Method::kCall &&
      (refusal.code == 3 ||
       mentions(lower, {"revert", "invalid opcode", "invalidfeopcode", "invalid jump", "out of gas",
                        "outofgas", "vm execution error", "evm error"})))
    return {Fault(Kind::kReverted, words, {}, revert_data(refusal.data))};
  if (refusal.code == 429 || mentions(lower, {"rate limit", "rate exceeded", "too many requests",
                                              "per second", "request limit"}))
    return {Fault(Kind::kDown,
                  fmt::format("The node at {} limits the rate of requests: {}", setting_, words),
                  "Try again later."),
            Attempt::Retry::kAfterPause};
  if (refusal.code == -32601 ||
      (mentions(lower, {"method", name_of(method)}) && !mentions(lower, {"range", "results"}) &&
       mentions(lower, {"not found", "not supported", "unsupported", "not available",
                        "does not exist", "disabled", "not allowed"})))
    return {Fault(
        Kind::kNoMethod,
        fmt::format("The node at {} does not offer {}: {}", setting_, name_of(method), words),
        fmt::format("Set {} to a node that does. Traces need one with the trace or debug API.",
                    archive_setting_))};
  if (mentions(lower, {"missing trie node", "historical state", "pruned", "archive",
                       "state is not available", "state not available", "no state available",
                       "state unavailable", "blockoutofrange"}))
    return {
        Fault(Kind::kNoState,
              fmt::format("The node at {} does not have that block's state: {}", setting_, words),
              fmt::format("Set {} to an archive node, or use a recent block.", archive_setting_))};
  // Behind one URL, a node may be a block behind another.
  const bool is_behind = mentions(lower, {"header not found", "unknown block", "block not found"});
  return {Fault(Kind::kRefused,
                fmt::format("The node at {} refused {}: {}", setting_, name_of(method), words),
                "Try again. If it lasts, check the URL and its key."),
          is_behind ? Attempt::Retry::kSoon : Attempt::Retry::kNever};
}

Node::Attempt Node::judge(Service::Answer answer) const {
  const long status = answer.status;
  if (status == 200 && trim(answer.body).ends_with('}')) return {.reply = std::move(answer.body)};
  const std::string message =
      fmt::format("The node at {} answered with HTTP status {}{}.", setting_, status,
                  status == 200 ? ", but not in JSON-RPC" : "");
  if (status == 429)
    return {Fault(Kind::kDown, message + " It limits the rate of requests.", "Try again later."),
            Attempt::Retry::kAfterPause, answer.retry_after};
  if (status >= 500 || status == 408 || status == 200)
    return {Fault(Kind::kRefused, message, "Try again, and check the URL."), Attempt::Retry::kSoon};
  return {
      Fault(status == 400 || status == 413 || tells_of_size(to_lower(answer.body.substr(0, 1000)))
                ? Kind::kRefused
                : Kind::kDown,
            message, "Check the URL and its key. Redirects are not followed.")};
}

Node::Attempt Node::attempt(Method method, const std::string& request, const RetryPolicy& retries,
                            const CallContext& context) {
  try {
    Service::Answer answer =
        service_.post(request, retries.can_halve ? kMaxHalvableBytes : kMaxBytes,
                      context.with_timeout(retries.seconds));
    const std::optional<Refusal> refusal =
        answer.status == 429 || answer.status == 401 ? std::nullopt : refusal_in(answer.body);
    return refusal ? judge(method, *refusal) : judge(std::move(answer));
  } catch (const http::Failure& failure) {
    const bool has_connected = std::string_view(failure.what()).starts_with("The connection broke");
    return {
        Fault(has_connected ? Kind::kRefused : Kind::kDown,
              fmt::format("{}: {}", setting_, service_.scrubbed(failure.what())), failure.hint()),
        Attempt::Retry::kSoon};
  } catch (const Error& error) {
    context.check();
    if (error.code() != ErrorCode::kTimeout)
      return {
          Fault(Kind::kRefused, fmt::format("{}: {}", setting_, error.what()), "Ask for less.")};
    return {Fault(Kind::kRefused,
                  fmt::format("The node at {} did not answer {} within {} seconds.", setting_,
                              name_of(method), retries.seconds),
                  "Try again."),
            retries.can_halve ? Attempt::Retry::kNever : Attempt::Retry::kSoon};
  }
}

std::string Node::ask(Method method, const json::Array& params, const RetryPolicy& retries,
                      const CallContext& context) {
  const std::string request = json::write(
      json::Object{{"jsonrpc", "2.0"}, {"id", 1}, {"method", name_of(method)}, {"params", params}});
  std::int64_t failures = 0;
  std::int64_t pauses = 0;
  while (true) {
    wait_until(quiet_until_, context);
    Attempt outcome = attempt(method, request, retries, context);
    if (!outcome.fault) return std::move(outcome.reply);
    const bool is_limited = outcome.retry == Attempt::Retry::kAfterPause;
    const std::int64_t earlier = is_limited ? pauses++ : failures++;
    const double pause =
        std::min(kMaxPauseSeconds,
                 std::max((is_limited ? 0.2 : 0.05) * std::exp2(static_cast<double>(earlier)),
                          outcome.pause));
    if (outcome.retry == Attempt::Retry::kNever || pause >= context.seconds_left() ||
        earlier >= (is_limited ? retries.rate_limit_retries : retries.retries))
      throw Fault(*outcome.fault);
    if (is_limited) quiet_until_ = std::max(quiet_until_.load(), after(pause));
    wait_until(after(pause), context);
  }
}

}  // namespace assay::evm
