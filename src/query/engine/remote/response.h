#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/http/connection.h"

struct ZSTD_DCtx_s;

namespace assay::engine::remote {

// The text of the exception with which `tail` ends, if it does. Servers since 25.11 mark it with
// `tag`; for older ones that is empty.
std::optional<std::string_view> find_exception(std::string_view tail, std::string_view tag);

// ClickHouse's exception text, as the server sent it.
struct Exception {
  std::string text;
};

// The body of ClickHouse's answer, decompressed.
//
// An error after the first rows comes as text at the end of a 200 response. So the last bytes are
// held back until the end is seen, and none of that text can pass for rows.
class Response {
 public:
  Response(http::Connection& connection, const http::Server& server, const CallContext& context)
      : connection_(connection), server_(server), context_(context) {}

  // The next bytes, valid until the next call; none at the end. Throws Exception, or UNAVAILABLE:
  // as an http::Failure when the query may still be running.
  std::string_view next();

 private:
  bool receive();
  void check_start();
  void check_end();

  http::Connection& connection_;
  const http::Server& server_;
  const CallContext& context_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_{nullptr, nullptr};
  std::string_view packed_;  // Received, and not yet decompressed.
  bool is_in_frame_ = false;
  bool filled_output_ = false;
  std::string buffer_;
  std::size_t given_ = 0;  // Bytes at the front of buffer_ that next() has returned.
  bool has_started_ = false;
  bool has_ended_ = false;
  std::optional<http::Failure> break_;
};

}  // namespace assay::engine::remote
