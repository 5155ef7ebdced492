#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace assay::http {

// An IP address, or a range of them. IPv4 is kept in its IPv6 form, so both spellings are equal.
class Network {
 public:
  // Parses text such as "10.0.0.1", "10.0.0.0/8" or "fd00::/8".
  static std::optional<Network> parse(std::string_view text);

  bool holds(const Network& other) const;
  // The usual spelling of a single address.
  std::string text() const;
  // What one subscriber is given: an IPv4 address, or the /64 of an IPv6 one.
  std::string subscriber() const;

 private:
  bool is_ipv4() const;

  std::array<std::uint8_t, 16> bytes_{};
  int bits_ = 128;
};

}  // namespace assay::http
