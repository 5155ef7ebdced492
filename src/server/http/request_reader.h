#pragma once

#include "server/http/listener.h"

namespace assay::http {

// Reads one request from bytes as they come.
class RequestReader {
 public:
  explicit RequestReader(const Handler& handler);
  ~RequestReader();

  // Returns how many of `bytes` it has used; the others must be given again. Throws Refusal.
  std::size_t read(std::string_view bytes);

  // True once, when the client waits for "100 Continue" before it sends its body.
  bool awaits_continue();
  std::size_t body_bytes() const;

  bool is_done() const;
  // The next three functions may be called once the whole request has been read.
  bool keeps_alive() const;
  bool knows_chunks() const;
  Incoming take();

 private:
  void read_head();

  struct Parser;
  std::unique_ptr<Parser> parser_;
  const Handler& handler_;
  Incoming request_;
  std::optional<std::size_t> max_body_bytes_;  // Known with the head.
  bool awaits_continue_ = false;
};

// The head of a response, with its empty line.
std::string write_head(int status, const Headers& headers);

}  // namespace assay::http
