#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/json.h"

namespace assay::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

// The fields of a query string, or of a posted form.
class Form {
 public:
  // Returns nullopt when a field is malformed, is not UTF-8, or comes twice.
  static std::optional<Form> parse(std::string_view text);

  // A field's value, or an empty string when it is missing.
  const std::string& operator[](std::string_view name) const;
  // The fields as a query string. Any token is left out, since the text goes into a page.
  std::string encode() const;

 private:
  std::map<std::string, std::string, std::less<>> fields_;
};

// A request to this server.
struct Incoming {
  // A header's value, or an empty string. `name` is in lower case. Several headers of one name are
  // joined with commas.
  std::string header(std::string_view name) const;
  bool has_header(std::string_view name) const;
  // Content-Type, in lower case and without its parameters.
  std::string media_type() const;

  std::string method;
  std::string path;  // Decoded.
  Form query;
  Headers headers;
  std::string body;
  std::string socket_address;
};

struct Reply {
  // Plain text, for a person.
  static Reply text(int status, std::string_view message);
  static Reply json(int status, const json::Value& value);

  Reply with(std::string name, std::string value) &&;

  int status = 200;
  std::string content_type;
  std::string body;
  Headers headers;
  std::shared_ptr<const Descriptor> file;  // Sent in place of `body`.
};

// Thrown to answer at once.
class Refusal : public std::exception {
 public:
  explicit Refusal(Reply reply) : reply_(std::make_shared<const Reply>(std::move(reply))) {}
  Refusal(int status, std::string_view message) : Refusal(Reply::text(status, message)) {}

  const Reply& reply() const { return *reply_; }

 private:
  std::shared_ptr<const Reply> reply_;
};

// One request, and the way to answer it: with reply(), or with a stream of server-sent events.
// Thread-safe, and nothing here waits. Once the client has gone, what is sent is dropped.
class Exchange {
 public:
  // For a stream that lasts until its client leaves or the server drains.
  struct Lasting {
    std::string last_message;    // Sent if it is the server that ends it. May be empty.
    std::shared_ptr<void> held;  // Released when the stream ends.
  };

  virtual ~Exchange() = default;

  virtual const Incoming& request() const = 0;
  // A stop is requested when the client has gone, or the server can wait no longer.
  virtual std::stop_token abandoned() const = 0;

  virtual void reply(Reply reply) = 0;
  virtual void open_stream(Headers headers, std::optional<Lasting> lasting) = 0;
  // Sends one server-sent event. `data` holds no line end.
  virtual void send(std::string_view event, std::string_view data) = 0;
  virtual void end_stream() = 0;
};

}  // namespace assay::http
