#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace assay {

// The digest, in lower-case hexadecimal.
std::string sha256(std::string_view bytes);

// Computes sha256() of bytes that come in parts.
class Sha256 {
 public:
  Sha256();

  void add(std::string_view bytes);
  std::string finish() &&;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// `prefix` and 16 random hexadecimal digits.
std::string random_id(std::string_view prefix);

}  // namespace assay
