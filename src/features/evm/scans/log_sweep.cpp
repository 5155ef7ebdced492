#include <algorithm>
#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/abi/messages.h"
#include "features/evm/scans/sweep.h"

namespace assay::evm {

namespace {

// Some providers cut an answer here, and do not say so.
constexpr std::size_t kSuspectCount = 10'000;

abi::Abi abi_of(const json::Record& spec) {
  return abi::Abi::from_json(json::strings(spec.texts("events")));
}

class LogSweep {
 public:
  LogSweep(const json::Record& spec, std::shared_ptr<const Lists> lists)
      : reader_(abi_of(spec), abi::Addresses::kLowerCase),
        decodes_(!spec.list("events").empty()),
        lists_(std::move(lists)),
        filter_(spec.object("filter")),
        filter_arg_(spec.text("filter_arg")),
        filter_topic_(spec.integer("filter_topic")),
        batch_(spec.integer("batch")),
        newest_(spec.integer("newest_from")),
        first_(spec.integer("from_block")),
        lap_(spec.integer("to_block") - first_ + 1) {
    const abi::Abi events = spec.truth("has_columns") ? abi_of(spec) : abi::Abi();
    for (const abi::Entry& event : events.entries()) {
      for (std::size_t input = 0; input < event.inputs.items.size(); ++input) {
        std::string name = "arg_" + abi::LogReader::key_of(event, input);
        if (std::ranges::count(arguments_, name, &Column::name) == 0)
          arguments_.push_back(column_for(std::move(name), event.inputs.items[input]));
      }
    }
  }

  const std::vector<Column>& arguments() const { return arguments_; }
  std::int64_t laps() const {
    return filter_topic_ == 0 ? 1 : (std::ssize(lists_->at("set")) + batch_ - 1) / batch_;
  }

  std::size_t read(Range range, const Rpc& rpc, RowWriter& rows) const {
    const std::int64_t first = first_ + (range.first % lap_);
    const std::int64_t last = first + range.size() - 1;
    json::Object filter = filter_;
    filter["fromBlock"] = quantity(first);
    filter["toBlock"] = quantity(last);
    if (filter_topic_ != 0) {
      json::Array& topics = filter.at("topics").as_array();
      topics.resize(filter_topic_ + 1);
      topics.back() = batch_of(range.first / lap_);
    }
    std::vector<std::array<std::int64_t, 3>> places;
    const std::string reply = rpc.ask_raw(Method::kGetLogs, json::Array(1, filter));
    // JSON needs a backslash for any character that a row does.
    const auto put = reply.find('\\') == std::string::npos ? &RowWriter::plain : &RowWriter::text;
    rows.reserve(reply.size() * 3 / 2);
    visit_logs(reply, [&](const Log& log) {
      if (log.block < first || log.block > last)
        throw garbled("a log is from outside the blocks asked for");
      places.push_back({log.block, log.index, log.transaction_index});
      write(log, put, rows);
    });
    std::ranges::sort(places);
    if (std::ranges::adjacent_find(places) != places.end()) throw garbled("a log is in it twice");
    if (places.size() == kSuspectCount && range.size() > 1) throw garbled("it may be cut");
    if (places.size() == kSuspectCount)
      rows.remark("One block gave exactly 10,000 logs, which may be a provider's cut.");
    for (std::int64_t block =
             std::max({first, newest_, places.empty() ? first : places.back().front() + 1});
         block <= last; ++block)
      check_is_empty(block, filter, rpc);
    return places.size();
  }

 private:
  // A node that lags says of a range that it has no logs, but cannot say so of a block's hash.
  static void check_is_empty(std::int64_t block, json::Object filter, const Rpc& rpc) {
    filter.erase("fromBlock");
    filter.erase("toBlock");
    std::size_t count = 0;
    try {
      filter["blockHash"] = rpc.block(block).hash;
      count = visit_logs(rpc.ask_raw(Method::kGetLogs, json::Array(1, filter)),
                         [](const Log& /*log*/) {});
    } catch (const Error&) {
      // Not every provider takes a hash.
      rpc.context().check();
    }
    if (count > 0) throw garbled("it lacks the newest blocks' logs");
  }

  json::Array batch_of(std::int64_t lap) const {
    const std::span<const std::string> rest = std::span(lists_->at("set")).subspan(lap * batch_);
    json::Array words;
    for (const std::string& address : rest.first(std::min<std::size_t>(rest.size(), batch_)))
      words.emplace_back(abi::hex(abi::word_of_address(address)));
    return words;
  }

  abi::DecodedEvent decode(const Log& log) const {
    const auto bytes_of = [](std::string_view text) {
      std::optional<std::string> bytes = abi::unhex(text);
      if (!bytes) throw garbled("a log is not hexadecimal");
      return std::move(*bytes);
    };
    std::vector<std::string> topics;
    topics.reserve(log.topic_count);
    for (const std::string_view topic : log.topics()) topics.push_back(bytes_of(topic));
    abi::DecodedEvent decoded = reader_.read(topics, bytes_of(log.data));
    if (decoded.event == nullptr && decoded.problem.empty())
      decoded.problem = "The ABI has no such event.";
    return decoded;
  }

  void write(const Log& log, decltype(&RowWriter::text) put, RowWriter& rows) const {
    abi::DecodedEvent decoded = decodes_ ? decode(log) : abi::DecodedEvent();
    const json::Value arguments = std::move(decoded.arguments);
    const bool filters_here = !filter_arg_.empty() && filter_topic_ == 0;
    if (filters_here && decoded.event == nullptr)
      rows.remark(
          "Some logs do not fit the event, so they could not be filtered, and are left out. Check "
          "its indexed words.");
    if (filters_here &&
        !std::ranges::binary_search(
            lists_->at("set"), json::text_of(json::member(arguments, filter_arg_)), std::less<>()))
      return;
    (rows.integer(log.block).integer(log.index).*put)(log.transaction);
    (rows.integer(log.transaction_index).*put)(to_lower(log.address));
    for (const std::string_view topic : log.topic_places) (rows.*put)(topic);
    (rows.*put)(log.data);
    if (decoded.event == nullptr) {
      rows.plain("").plain("").text(decoded.problem);
    } else {
      rows.plain(decoded.event->name).text(json::write(arguments)).plain("");
    }
    for (const Column& column : arguments_) {
      std::string_view name = column.name;
      consume(name, "arg_");
      rows.value(json::member(arguments, name), column.type);
    }
    rows.end_row();
  }

  abi::LogReader reader_;
  bool decodes_;
  std::shared_ptr<const Lists> lists_;
  json::Object filter_;
  std::string filter_arg_;
  std::int64_t filter_topic_;  // 0 when the node cannot filter by it.
  std::int64_t batch_;
  std::int64_t newest_;  // From this block on, a node behind the same URL may lag.
  std::int64_t first_;
  std::int64_t lap_;
  std::vector<Column> arguments_;
};

}  // namespace

Sweep sweep_logs(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                 const ScanOptions& options) {
  const auto logs = std::make_shared<const LogSweep>(spec, lists);
  Sweep sweep{.key = {"block_number", "log_index", "tx_hash"},
              .tally = "address",
              .flaw = "decode_error <> ''",
              .max_window = options.log_blocks,
              .workers = options.log_workers};
  sweep.columns = {{"block_number", Cell::kCount},
                   {"log_index", Cell::kCount},
                   {"tx_hash"},
                   {"tx_index", Cell::kCount},
                   {"address"},
                   {"topic0"},
                   {"topic1"},
                   {"topic2"},
                   {"topic3"},
                   {"data"},
                   {"event_name"},
                   {"args_json"},
                   {"decode_error"}};
  std::ranges::copy(logs->arguments(), std::back_inserter(sweep.columns));
  sweep.over_blocks(spec.integer("from_block"), spec.integer("to_block"), logs->laps());
  sweep.read = std::bind_front(&LogSweep::read, logs);
  return sweep;
}

}  // namespace assay::evm
