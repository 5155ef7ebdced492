#include <algorithm>
#include <set>
#include "features/evm/scans/sweep.h"

namespace assay::evm {

namespace {

// A longer list is not sent to the node.
constexpr std::size_t kMaxSentAddresses = 1000;

void write(const Frame& frame, RowWriter& rows) {
  // What a delegate call shows is the value of the call above it.
  rows.integer(frame.block)
      .text(frame.transaction)
      .text(frame.place())
      .text(frame.type)
      .text(frame.from)
      .text(frame.to)
      .text(frame.moves_value() ? frame.value : "0");
  rows.integer(frame.gas_used).text(frame.selector).flag(frame.took_effect);
  rows.text(frame.error.empty() && !frame.took_effect ? "A call above it failed." : frame.error)
      .end_row();
}

class TraceSweep {
 public:
  TraceSweep(const json::Record& spec, std::shared_ptr<const Lists> lists)
      : lists_(std::move(lists)),
        first_(spec.integer("from_block")),
        least_(spec.text("min_value_wei")),
        includes_failed_(spec.truth("include_failed")) {
    // Nodes differ on whether two sides are joined by "and", so only the shorter is sent.
    std::size_t shortest = kMaxSentAddresses + 1;
    for (const auto& [side, addresses] : *lists_) {
      if (addresses.size() >= shortest) continue;
      shortest = addresses.size();
      filter_ = {{side + "Address", json::strings(addresses)}};
    }
  }

  std::size_t read(Range range, const Rpc& rpc, RowWriter& rows) const {
    json::Object filter = filter_;
    filter["fromBlock"] = quantity(first_ + range.first);
    filter["toBlock"] = quantity(first_ + range.end - 1);
    std::vector<Frame> frames =
        frames_of_list(rpc.ask_raw(Method::kTraceFilter, json::Array(1, std::move(filter))));
    const std::size_t count = frames.size();
    if (!filter_.empty()) add_ancestors(frames, rpc.over(1));
    mark_undone(frames);
    for (const Frame& frame : std::span(frames).first(count)) {
      if (frame.block < first_ + range.first || frame.block >= first_ + range.end)
        throw garbled("a trace is from outside the blocks asked for");
      if (is_wanted(frame) && (frame.took_effect || includes_failed_)) write(frame, rows);
    }
    return count;
  }

 private:
  bool is_on_side(const std::string& side, const std::string& address) const {
    const auto list = lists_->find(side);
    return list == lists_->end() || std::ranges::binary_search(list->second, address);
  }

  bool is_wanted(const Frame& frame) const {
    const bool is_enough = frame.value.size() == least_.size() ? frame.value >= least_
                                                               : frame.value.size() > least_.size();
    return frame.moves_value() && is_enough && is_on_side("from", frame.from) &&
           is_on_side("to", frame.to);
  }

  // A filtered answer shows a transfer as a success even when a call above it reverted.
  void add_ancestors(std::vector<Frame>& frames, const Rpc& rpc) const {
    std::set<std::string> transactions;
    for (const Frame& frame : frames) {
      if (!frame.path.empty() && frame.error.empty() && is_wanted(frame))
        transactions.insert(frame.transaction);
    }
    for (const std::string& hash : transactions) {
      for (Frame& frame : frames_of_list(
               rpc.ask_raw(Method::kTraceTransaction, json::Array(1, json::Value(hash))))) {
        if (!frame.error.empty()) frames.push_back(std::move(frame));
      }
    }
  }

  std::shared_ptr<const Lists> lists_;
  std::int64_t first_;
  std::string least_;
  bool includes_failed_;
  json::Object filter_;
};

}  // namespace

Sweep sweep_traces(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                   const ScanOptions& options) {
  Sweep sweep{.key = {"block_number", "tx_hash", "trace_address"},
              .tally = "to_address",
              .max_window = options.trace_blocks,
              .workers = options.trace_workers};
  sweep.columns = {{"block_number", Cell::kCount},
                   {"tx_hash"},
                   {"trace_address"},
                   {"call_type"},
                   {"from_address"},
                   {"to_address"},
                   {"value_wei", Cell::kUInt256},
                   {"gas_used", Cell::kCount},
                   {"input_selector"},
                   {"success", Cell::kFlag},
                   {"error"}};
  sweep.over_blocks(spec.integer("from_block"), spec.integer("to_block"));
  if (spec.text("tx_hash").empty()) {
    sweep.read =
        std::bind_front(&TraceSweep::read, std::make_shared<const TraceSweep>(spec, lists));
    return sweep;
  }
  sweep.read = [spec](Range /*only_block*/, const Rpc& rpc, RowWriter& rows) {
    for (const Frame& frame : rpc.frames(spec.text("tx_hash"), spec.integer("to_block")))
      write(frame, rows);
    return std::size_t{0};
  };
  return sweep;
}

}  // namespace assay::evm
