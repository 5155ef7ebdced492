#include "base/page_token.h"

#include <cstdint>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace assay {
namespace {

constexpr std::size_t kCheckDigits = 8;

}  // namespace

std::string make_page_token(std::string_view scope, std::string_view position) {
  const std::string encoded = to_hex(position);
  return sha256(std::string(scope) + '\n' + encoded).substr(0, kCheckDigits) + encoded;
}

std::string read_page_token(std::string_view scope, std::string_view token) {
  if (token.empty()) return {};
  std::string position;
  for (std::size_t at = kCheckDigits; at + 2 <= token.size(); at += 2) {
    std::uint8_t byte = 0;
    std::from_chars(token.begin() + at, token.begin() + at + 2, byte, 16);
    position += static_cast<char>(byte);
  }
  if (make_page_token(scope, position) != token) {
    throw Error(ErrorCode::kInvalidArgument, "This page_token does not belong to this listing.",
                "Repeat the earlier call's arguments with its next_page_token, or leave "
                "page_token out to start again.");
  }
  return position;
}

}  // namespace assay
