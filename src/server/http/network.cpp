#include "server/http/network.h"

#include <arpa/inet.h>

#include "base/text.h"

namespace assay::http {
namespace {

constexpr int kIpv4Start = 12;

}  // namespace

std::optional<Network> Network::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::string address(text.substr(0, slash));
  const bool is_short = !contains(address, ':');
  Network network;
  if (inet_pton(AF_INET6, (is_short ? "::ffff:" + address : address).c_str(),
                network.bytes_.data()) != 1 ||
      (is_short && !contains(address, '.')))
    return std::nullopt;
  if (slash == std::string_view::npos) return network;
  const auto bits = parse_number<std::uint8_t>(text.substr(slash + 1));
  if (!bits || *bits > (is_short ? 32 : 128)) return std::nullopt;
  network.bits_ = *bits + (is_short ? 8 * kIpv4Start : 0);
  return network;
}

bool Network::holds(const Network& other) const {
  for (int at = 0; 8 * at < bits_; ++at) {
    const int ignored = std::max(0, (8 * (at + 1)) - bits_);
    if (bytes_.at(at) >> ignored != other.bytes_.at(at) >> ignored) return false;
  }
  return other.bits_ >= bits_;
}

bool Network::is_ipv4() const {
  constexpr std::array<std::uint8_t, kIpv4Start> kStart = {0, 0, 0, 0, 0,    0,
                                                           0, 0, 0, 0, 0xFF, 0xFF};
  return std::equal(kStart.begin(), kStart.end(), bytes_.begin());
}

std::string Network::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_ipv4() ? AF_INET : AF_INET6, &bytes_.at(is_ipv4() ? kIpv4Start : 0),
                   text.data(), text.size());
}

std::string Network::subscriber() const {
  Network first = *this;
  if (!is_ipv4()) std::fill(first.bytes_.begin() + 8, first.bytes_.end(), 0);
  return first.text();
}

}  // namespace assay::http
