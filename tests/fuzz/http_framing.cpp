// The first line gives the size of each read, a byte each, over and over. The rest is all that a
// client sends on one connection.
#include "fuzz.h"
#include "server/http/request_reader.h"

namespace assay::fuzz {
namespace {

constexpr std::size_t kMaxBodyBytes = 256;

struct SmallBodies final : http::Handler {
  std::size_t max_body_bytes(const http::Incoming& /*head*/) const override {
    return kMaxBodyBytes;
  }
  void accept(std::shared_ptr<http::Exchange> /*exchange*/) override {}
  void note_refusal(int /*status*/, const std::string& /*address*/) override {}
  bool is_idle() const override { return true; }
};

struct Request {
  bool operator==(const Request&) const = default;

  std::string method;
  std::string path;
  std::string query;
  http::Headers headers;
  std::string body;
  bool keeps_alive = false;
  std::size_t end = 0;  // In the client's bytes.
};

// A proxy in front goes by these headers alone, and must see the body end where assay does.
void check_framing(const http::Incoming& request) {
  require(request.body.size() <= kMaxBodyBytes, "A body is within its limit.");
  const bool has_length = request.has_header("content-length");
  if (request.has_header("transfer-encoding")) {
    require(!has_length, "A request has a length or chunks, and never both.");
    return;
  }
  const std::string length = has_length ? request.header("content-length") : "0";
  require(std::strtoull(length.c_str(), nullptr, 10) == request.body.size(),
          "A body has the length that its header gives.");
}

// The requests before the first refusal, read as a ClientSocket reads them. With no sizes, all the
// bytes come at once.
std::vector<Request> read_requests(std::string_view bytes, std::string_view sizes) {
  const SmallBodies handler;
  std::vector<Request> requests;
  std::optional<http::RequestReader> reader(handler);
  std::size_t used = 0;
  try {
    for (std::size_t arrived = 0, turn = 0; arrived < bytes.size(); ++turn) {
      arrived += sizes.empty() ? bytes.size() : 1 + (sizes[turn % sizes.size()] & 0x3F);
      used += reader->read(bytes.substr(0, arrived).substr(used));
      while (reader->is_done()) {
        const bool keeps_alive = reader->keeps_alive();
        const http::Incoming request = reader->take();
        check_framing(request);
        requests.push_back({request.method, request.path, request.query.encode(), request.headers,
                            request.body, keeps_alive, used});
        reader.emplace(handler);
        used += reader->read(bytes.substr(0, arrived).substr(used));
      }
    }
  } catch (const http::Refusal& refusal) {
    require(refusal.reply().status / 100 == 4, "A refusal is the client's fault.");
  }
  return requests;
}

// A reply may quote a request's header, as CORS does.
void check_echo(const Request& request) {
  for (const auto& [name, value] : request.headers) {
    const std::string head = http::write_head(200, {{"Echo", value + request.body}});
    require(std::ranges::count(head, '\n') == 3 && std::ranges::count(head, '\r') == 3,
            "A value stays one header.");
  }
}

}  // namespace

void check(std::string_view input) {
  const std::string_view sizes = take_line(input);
  const std::vector<Request> whole = read_requests(input, {});
  require(read_requests(input, sizes) == whole && read_requests(input, "@") == whole,
          "Where the reads fall does not change the requests.");
  std::ranges::for_each(whole, check_echo);
}

}  // namespace assay::fuzz
