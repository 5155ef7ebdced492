#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/abi/messages.h"
#include "features/evm/scans/multicall.h"
#include "features/evm/scans/sweep.h"

namespace assay::evm {

namespace {

constexpr std::string_view kPlaceholder = "{address}";

json::Value with_address(json::Value value, const std::string& address) {
  if (value.is_string())
    return json::Value(replace_all(json::text_of(value), kPlaceholder, address));
  if (json::Array* items = value.if_array()) {
    for (json::Value& item : *items) item = with_address(std::move(item), address);
  } else if (json::Object* members = value.if_object()) {
    for (auto& member : *members) member.value() = with_address(std::move(member.value()), address);
  }
  return value;
}

// One of the calls that are made for each address.
struct Template {
  abi::Entry function;
  json::Value arguments;
  std::string to;  // Empty for the address itself.
  std::vector<Column> outputs;
};

struct Exchange {
  std::string to;
  std::string data;
  bool is_settled = false;
  std::string output;
  std::string error;
};

class CallSweep {
 public:
  CallSweep(const json::Record& spec, std::shared_ptr<const Lists> lists)
      : lists_(std::move(lists)),
        block_(spec.integer("block")),
        multicall_(spec.text("multicall")) {
    for (const json::Value& each : spec.list("calls")) {
      const json::Record call(each);
      Template& made = templates_.emplace_back();
      made.function = abi::Entry::parse(call.text("function"));
      made.arguments = call["args"];
      made.to = call.text("to");
      const std::string alias = call.text("alias");
      for (const abi::Type& output : made.function.outputs.items)
        made.outputs.push_back(
            column_for(fmt::format("{}_out_{}", alias, made.outputs.size()), output));
      if (!made.function.has_outputs)
        made.outputs.push_back({alias + "_out_raw", Cell::kText, /*is_nullable=*/true});
      columns.push_back({alias + "_success", Cell::kFlag});
      columns.insert(columns.end(), made.outputs.begin(), made.outputs.end());
      columns.push_back({alias + "_error"});
      flaws.push_back(fmt::format("\"{}_success\" = 0", alias));
      // Faulty arguments are refused before anything starts.
      exchange_for(made, lists_->at("set").front());
    }
  }

  std::size_t read(Range range, const Rpc& rpc, RowWriter& rows) const {
    const auto addresses = std::span(lists_->at("set")).subspan(range.first, range.size());
    std::vector<Exchange> exchanges;
    for (const std::string& address : addresses) {
      for (const Template& call : templates_) exchanges.push_back(exchange_for(call, address));
    }
    if (!multicall_.empty()) ask_together(exchanges, rpc);
    auto next = exchanges.begin();
    for (const std::string& address : addresses) {
      rows.text(address).integer(block_);
      for (const Template& call : templates_) {
        if (!next->is_settled) ask_alone(*next, rpc.over(1));
        write(call, *next++, rows);
      }
      rows.end_row();
    }
    return 0;
  }

  std::vector<Column> columns = {{"address"}, {"block_number", Cell::kCount}};
  std::vector<std::string> flaws;

 private:
  static Exchange exchange_for(const Template& call, const std::string& address) {
    std::string data =
        abi::encode_call(call.function, with_address(call.arguments, address).as_array());
    return {call.to.empty() ? address : call.to, std::move(data)};
  }

  void ask_together(std::vector<Exchange>& exchanges, const Rpc& rpc) const {
    std::vector<BatchedCall> calls;
    calls.reserve(exchanges.size());
    for (const Exchange& exchange : exchanges) calls.push_back({exchange.to, exchange.data});
    std::vector<BatchedAnswer> answers;
    try {
      answers = call_together(rpc, multicall_, calls, block_);
    } catch (const Fault& fault) {
      // One call can burn all the gas.
      if (fault.kind() == Fault::Kind::kReverted && exchanges.size() == templates_.size()) return;
      throw;
    }
    for (std::size_t index = 0; index < answers.size(); ++index) {
      Exchange& exchange = exchanges[index];
      exchange.output = std::move(answers[index].output);
      const bool has_succeeded = answers[index].has_succeeded;
      // A failure without a reason may only be the batch's gas running out, so it is asked again
      // alone.
      exchange.is_settled = has_succeeded || !exchange.output.empty();
      if (!has_succeeded && exchange.is_settled)
        exchange.error = "It reverted with " + abi::explain_revert({}, exchange.output) + ".";
    }
  }

  void ask_alone(Exchange& exchange, const Rpc& rpc) const {
    try {
      exchange.output = rpc.call(exchange.to, exchange.data, block_);
    } catch (const Fault& fault) {
      if (fault.kind() != Fault::Kind::kReverted) throw;
      exchange.error = "It reverted with " + abi::explain_revert({}, fault.data()) + ".";
    }
  }

  static void write(const Template& call, const Exchange& exchange, RowWriter& rows) {
    std::string error = exchange.error;
    if (error.empty() && exchange.output.empty() && !call.outputs.empty())
      error = "It returned nothing: there may be no contract.";
    json::Array values(call.outputs.size());
    try {
      if (error.empty() && call.function.has_outputs)
        values =
            abi::decode(call.function.outputs, exchange.output, abi::Addresses::kLowerCase).values;
      if (error.empty() && !call.function.has_outputs) values.at(0) = abi::hex(exchange.output);
    } catch (const Error& misfit) {
      error = misfit.what();
    }
    rows.flag(error.empty());
    for (std::size_t index = 0; index < values.size(); ++index)
      rows.value(values[index], call.outputs[index].type);
    rows.text(error);
  }

  std::shared_ptr<const Lists> lists_;
  std::int64_t block_;
  std::string multicall_;  // Empty where there is none.
  std::vector<Template> templates_;
};

}  // namespace

Sweep sweep_calls(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                  const ScanOptions& options) {
  constexpr std::int64_t kWindowWithoutMulticall = 10;
  const auto calls = std::make_shared<const CallSweep>(spec, lists);
  const bool is_batched = !spec.text("multicall").empty();
  const std::int64_t window =
      is_batched
          ? std::max<std::int64_t>(1, options.multicall_batch / std::ssize(spec.list("calls")))
          : kWindowWithoutMulticall;
  Sweep sweep{.key = {"address"},
              .tally = calls->columns.at(3).name,
              .flaw = join(calls->flaws, " OR "),
              .first_window = window,
              .max_window = window,
              .workers = is_batched ? options.log_workers : options.storage_workers};
  sweep.columns = calls->columns;
  sweep.over_addresses(lists);
  sweep.read = std::bind_front(&CallSweep::read, calls);
  return sweep;
}

}  // namespace assay::evm
