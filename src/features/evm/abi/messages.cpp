#include "features/evm/abi/messages.h"

#include <fmt/format.h>
#include <algorithm>
#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"
#include "features/evm/abi/bytes.h"

namespace assay::evm::abi {

namespace {

std::string signatures_of(const std::vector<const Entry*>& functions) {
  std::vector<std::string> all;
  all.reserve(functions.size());
  for (const Entry* function : functions) all.push_back(function->signature());
  return join(all, ", ");
}

Error no_function(const Abi& abi, std::string_view wanted) {
  std::vector<std::string> known;
  for (const Entry& entry : abi.entries()) {
    if (entry.kind == Entry::Kind::kFunction) known.push_back(entry.signature());
  }
  const std::string hint =
      "To call one that no ABI has, give function_signature with its outputs, as in "
      "balanceOf(address)(uint256).";
  if (known.empty())
    return {ErrorCode::kNotFound, "No ABI with functions is known for this contract.", hint};
  return {ErrorCode::kNotFound, fmt::format("The ABI has no function {}.", abbreviate(wanted)),
          nearest_hint(wanted, known) + " " + hint};
}

Entry by_signature(const Abi& abi, std::string_view text) {
  Entry written = Entry::parse(text);
  const std::vector<const Entry*> known = abi.find(Entry::Kind::kFunction, written.selector());
  if (known.empty() && !written.has_outputs) throw no_function(abi, written.signature());
  if (known.empty()) return written;
  if (!written.has_outputs) return *known.front();
  if (!known.front()->has_outputs) return written;
  if (written.outputs.canonical == known.front()->outputs.canonical) return *known.front();
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("By its ABI, {} returns {}, not {}.", written.signature(),
                          known.front()->outputs.canonical, written.outputs.canonical),
              "Leave the outputs out.");
}

bool accepts(const Entry& function, const json::Array& arguments) {
  try {
    encode_call(function, arguments);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::string_view panic_cause(const json::Value& code) {
  constexpr auto kCauses = std::to_array<std::pair<int, std::string_view>>(
      {{0x01, "a failed assertion"},
       {0x11, "an arithmetic overflow or underflow"},
       {0x12, "a division by zero"},
       {0x21, "a bad enum value"},
       {0x22, "a corrupt byte array"},
       {0x31, "a pop from an empty array"},
       {0x32, "an index out of bounds"},
       {0x41, "too much memory"},
       {0x51, "a call of an unset function"}});
  for (const auto& [known, cause] : kCauses) {
    if (code == known) return cause;
  }
  return "an unknown cause";
}

}  // namespace

Entry choose_function(const Abi& abi, std::string_view name_or_signature,
                      const json::Array& arguments) {
  const std::string_view wanted = trim(name_or_signature);
  if (contains(wanted, '(')) return by_signature(abi, wanted);
  std::vector<const Entry*> named;
  for (const Entry& entry : abi.entries()) {
    if (entry.kind == Entry::Kind::kFunction && entry.name == wanted) named.push_back(&entry);
  }
  if (named.empty()) throw no_function(abi, wanted);
  if (named.size() == 1) return *named.front();
  std::vector<const Entry*> fitting = named;
  std::erase_if(fitting,
                [&](const Entry* each) { return each->inputs.items.size() != arguments.size(); });
  if (fitting.size() > 1)
    std::erase_if(fitting, [&](const Entry* each) { return !accepts(*each, arguments); });
  if (fitting.size() == 1) return *fitting.front();
  throw Error(ErrorCode::kInvalidArgument,
              fitting.empty()
                  ? fmt::format("The arguments fit no overload of {}.", wanted)
                  : fmt::format("{} is ambiguous: the arguments fit {} of its overloads.", wanted,
                                fitting.size()),
              "Give function_signature: " + signatures_of(fitting.empty() ? named : fitting) + ".");
}

std::string encode_call(const Entry& function, const json::Array& arguments) {
  if (arguments.size() != function.inputs.items.size())
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} takes {} arguments, and args has {}.", function.declaration(),
                            function.inputs.items.size(), arguments.size()),
                "Give one item for each. An array or a tuple is one item.");
  return std::string(function.selector()) + encode(function.inputs, arguments, "args");
}

std::string explain_revert(const Abi& abi, std::string_view data) {
  constexpr std::size_t kMaxBytes = 1000;
  if (data.empty()) return "no reason";
  Abi all = Abi::from_json({"error Error(string)", "error Panic(uint256)"});
  for (const Entry* custom : abi.find(Entry::Kind::kError, data.substr(0, kSelectorBytes)))
    all.add(*custom);
  for (const Entry* error : all.find(Entry::Kind::kError, data.substr(0, kSelectorBytes))) {
    try {
      const json::Array values =
          decode(error->inputs, data.substr(kSelectorBytes), Addresses::kChecksummed).values;
      if (error->signature() == "Error(string)")
        return abbreviate(json::write(values.at(0)), kMaxBytes);
      if (error->signature() == "Panic(uint256)")
        return fmt::format("Panic({}), which is {}", json::write(values.at(0)),
                           panic_cause(values.at(0)));
      std::vector<std::string> shown;
      shown.reserve(values.size());
      for (const Type& input : error->inputs.items)
        shown.push_back((input.name.empty() ? "" : input.name + "=") +
                        json::write(values.at(shown.size())));
      return abbreviate(error->name + "(" + join(shown, ", ") + ")", kMaxBytes);
    } catch (const Error&) {
      break;  // It is shown as it came.
    }
  }
  return "the data " + abbreviate(hex(data), kMaxBytes);
}

LogReader::LogReader(Abi abi, Addresses addresses) : abi_(std::move(abi)), addresses_(addresses) {
  for (const Entry& event : abi_.entries()) {
    if (event.kind != Entry::Kind::kEvent) continue;
    std::vector<Type> topics;
    std::vector<Type> data;
    for (const Type& input : event.inputs.items)
      (input.is_indexed ? topics : data)
          .push_back(input.is_hashed() ? Type::elementary("bytes32") : input);
    Layout& layout = layouts_[&event];
    layout.topics = Type::tuple_of(std::move(topics));
    layout.data = Type::tuple_of(std::move(data));
  }
}

std::string LogReader::key_of(const Entry& event, std::size_t input) {
  std::string key = event.inputs.key_of(input);
  if (!event.inputs.items[input].is_hashed()) return key;
  key += "_hash";
  while (std::ranges::count(event.inputs.items, key, &Type::name) > 0) key += '_';
  return key;
}

json::Object LogReader::arguments(const Entry& event, std::span<const std::string> topics,
                                  std::string_view data) const {
  const Layout& layout = layouts_.at(&event);
  std::string words;
  words.reserve(topics.size() * kWordBytes);
  for (const std::string& topic : topics.subspan(event.is_anonymous ? 0 : 1)) words += topic;
  Decoded indexed = decode(layout.topics, words, addresses_);
  Decoded rest = decode(layout.data, data, addresses_);
  if (event.is_anonymous && rest.bytes != data.size())
    throw Error(ErrorCode::kInvalidArgument, "It has more data.");
  json::Object named(event.inputs.items.size());
  auto* next_indexed = indexed.values.begin();
  auto* next_other = rest.values.begin();
  for (std::size_t input = 0; input < event.inputs.items.size(); ++input)
    named.emplace(key_of(event, input),
                  std::move(*(event.inputs.items[input].is_indexed ? next_indexed : next_other)++));
  return named;
}

DecodedEvent LogReader::read_anonymous(std::span<const std::string> topics,
                                       std::string_view data) const {
  DecodedEvent found;
  for (const auto& [event, layout] : layouts_) {
    if (!event->is_anonymous || event->topic_count() != topics.size()) continue;
    try {
      found.arguments = arguments(*event, topics, data);
    } catch (const Error&) {
      continue;
    }
    if (std::exchange(found.event, event) != nullptr)
      return {.problem = "More than one anonymous event fits."};
  }
  return found;
}

DecodedEvent LogReader::read(std::span<const std::string> topics, std::string_view data) const {
  std::string problem;
  for (const Entry* event :
       abi_.find(Entry::Kind::kEvent, topics.empty() ? std::string_view() : topics.front())) {
    if (event->is_anonymous) continue;
    if (event->topic_count() != topics.size()) {
      if (problem.empty())
        problem = fmt::format("{} has {} topics, and this log has {}.", event->declaration(),
                              event->topic_count(), topics.size());
      continue;
    }
    try {
      json::Object named = arguments(*event, topics, data);
      return {event, std::move(named)};
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  return problem.empty() ? read_anonymous(topics, data) : DecodedEvent{.problem = problem};
}

}  // namespace assay::evm::abi
