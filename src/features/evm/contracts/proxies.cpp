#include "features/evm/contracts/proxies.h"

#include "base/text.h"
#include "features/evm/abi/bytes.h"

namespace assay::evm {

namespace {

using namespace std::string_view_literals;

constexpr unsigned kPush0 = 0x5F;
constexpr unsigned kDelegateCall = 0xF4;
constexpr std::size_t kMaxGuesses = 8;
// A proxy that only passes calls on is short.
constexpr std::size_t kMaxPlainProxyBytes = 1500;

// One less than the hash, which here never ends in a zero byte.
std::string slot_named(std::string_view name) {
  std::string slot = abi::keccak(name);
  --slot.back();
  return slot;
}

struct Outline {
  bool delegates = false;
  std::vector<std::string> constants;  // Those that could be addresses.
};

Outline outline_of(std::string_view code) {
  Outline outline;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const unsigned opcode = static_cast<unsigned char>(code[at]);
    outline.delegates = outline.delegates || opcode == kDelegateCall;
    if (opcode <= kPush0 || opcode > kPush0 + abi::kWordBytes) continue;
    const std::string_view pushed = code.substr(at + 1, opcode - kPush0);
    at += pushed.size();
    const std::string address =
        pushed.size() == abi::kAddressBytes ? abi::hex(pushed) : abi::address_in(pushed);
    if (address.find_first_not_of("0xf") != std::string::npos &&
        !contains(outline.constants, address))
      outline.constants.push_back(address);
  }
  return outline;
}

// Some beacons answer any call, and have no implementation().
std::string behind_beacon(const Rpc& rpc, const std::string& beacon, std::int64_t block) {
  for (const std::string_view data : {"\x5C\x60\xDA\x1B"sv, ""sv}) {
    try {
      std::string address = abi::address_in(rpc.call(beacon, data, block));
      if (!address.empty() && !rpc.code(address, block).empty()) return address;
    } catch (const Fault& fault) {
      if (fault.kind() != Fault::Kind::kReverted) throw;
    }
  }
  return {};
}

}  // namespace

std::string implementation_slot() {
  return slot_named("eip1967.proxy.implementation");
}

std::string admin_slot() {
  return slot_named("eip1967.proxy.admin");
}

std::string beacon_slot() {
  return slot_named("eip1967.proxy.beacon");
}

std::string address_at(const Rpc& rpc, const std::string& address, std::string_view slot,
                       std::int64_t block) {
  const std::string word = rpc.storage(address, slot, block);
  return abi::is_zero(word) ? "" : abi::address_in(word);
}

std::string cloned_address(std::string_view code) {
  if (!consume(code, "\x36\x3D\x3D\x37\x3D\x3D\x3D\x36\x3D") || code.empty()) return {};
  // The standard lets leading zero bytes be left out.
  const std::size_t size = static_cast<unsigned char>(code.front()) - std::size_t{kPush0};
  if (size == 0 || size > abi::kAddressBytes || size >= code.size() ||
      !code.substr(size + 1).starts_with("\x5A\xF4\x3D\x82\x80\x3E\x90\x3D\x91"))
    return {};
  return abi::hex(std::string(abi::kAddressBytes - size, '\0').append(code.substr(1, size)));
}

std::optional<Delegation> find_delegation(const Rpc& rpc, const std::string& address,
                                          std::string_view code, std::int64_t block,
                                          bool may_guess) {
  if (std::string cloned = cloned_address(code); !cloned.empty())
    return Delegation{"eip1167", std::move(cloned)};
  if (std::string_view rest = code;
      consume(rest, "\xEF\x01\x00"sv) && rest.size() == abi::kAddressBytes)
    return Delegation{"eip7702", abi::hex(rest)};
  Outline outline = outline_of(code);
  if (!outline.delegates) return std::nullopt;
  const auto has_code = [&](const std::string& other) {
    return !other.empty() && !rpc.code(other, block).empty();
  };
  if (std::string other = address_at(rpc, address, implementation_slot(), block); has_code(other))
    return Delegation{"eip1967", std::move(other)};
  if (const std::string beacon = address_at(rpc, address, beacon_slot(), block); !beacon.empty()) {
    if (std::string other = behind_beacon(rpc, beacon, block); !other.empty())
      return Delegation{"beacon", std::move(other)};
  }
  if (code.size() > kMaxPlainProxyBytes) return std::nullopt;
  // A Safe's proxy answers masterCopy() itself.
  if (may_guess || code.find("\xA6\x19\x48\x6E") != std::string_view::npos) {
    if (std::string other = address_at(rpc, address, abi::word_of(0), block); has_code(other))
      return Delegation{"safe", std::move(other)};
  }
  outline.constants.resize(may_guess ? std::min(outline.constants.size(), kMaxGuesses) : 0);
  for (const std::string& constant : outline.constants) {
    if (!has_code(constant)) continue;
    const std::string other = behind_beacon(rpc, constant, block);
    return other.empty() ? Delegation{"constant", constant} : Delegation{"beacon", other};
  }
  return std::nullopt;
}

}  // namespace assay::evm
