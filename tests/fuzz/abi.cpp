// A declaration on the first line, then raw data for it. What decodes must encode to the same
// values.
#include "features/evm/abi/bytes.h"
#include "features/evm/abi/messages.h"
#include "features/evm/rpc/replies.h"
#include "fuzz.h"

namespace assay::fuzz {
namespace {

using namespace evm::abi;

void check_values(const Entry& entry, std::string_view data) {
  const Decoded first = decode(entry.inputs, data, Addresses::kChecksummed);
  require(first.bytes <= data.size(), "Nothing is read beyond the data.");
  const std::string encoded = encode(entry.inputs, first.values, "args");
  require(decode(entry.inputs, encoded, Addresses::kChecksummed).values == first.values,
          "Values read back the same.");
}

void check_log(const Abi& abi, const Entry& event, std::string_view data) {
  std::vector<std::string> topics;
  if (!event.is_anonymous) topics.push_back(event.hash);
  for (; topics.size() < event.topic_count() && data.size() >= kWordBytes;
       data.remove_prefix(kWordBytes))
    topics.emplace_back(data.substr(0, kWordBytes));
  const LogReader reader(abi, Addresses::kLowerCase);
  const DecodedEvent decoded = reader.read(topics, data);
  require(decoded.event == nullptr || decoded.arguments.size() == event.inputs.items.size(),
          "No argument hides another.");
}

}  // namespace

void check(std::string_view input) {
  const std::string whole(input);
  may_refuse([&] { evm::refusal_in(whole); });
  may_refuse([&] { evm::visit_logs(whole, [](const evm::Log& /*log*/) {}); });
  may_refuse([&] { evm::frames_of_list(whole); });
  may_refuse([&] { evm::frames_of_tree(whole); });
  const std::string_view declaration = take_line(input);
  may_refuse([&] {
    if (const json::Value items = json::parse(declaration); items.is_array())
      Abi::from_json(items.get_array());
  });
  may_refuse([&] {
    const Entry entry = Entry::parse(declaration);
    Abi abi;
    abi.add(entry);
    explain_revert(abi, std::string(entry.selector()).append(input));
    if (entry.kind == Entry::Kind::kEvent) check_log(abi, entry, input);
    may_refuse([&] { encode(entry.inputs, json::parse(input), "args"); });
    check_values(entry, input);
  });
}

}  // namespace assay::fuzz
