#include "server/http/request_reader.h"

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/text.h"
#include "base/url.h"

namespace assay::http {
namespace {

namespace wire = boost::beast::http;

// A JWT that lists many groups is the largest thing in a head.
constexpr std::size_t kMaxHeadBytes = std::size_t{32} << 10U;
constexpr unsigned kVersion = 11;
constexpr std::string_view kLastChunk = "0\r\n\r\n";

bool is_plain_path(const std::string& path) {
  const std::string closed = path + "/";
  return path.starts_with('/') && is_utf8(path) && closed.find("/../") == std::string::npos &&
         std::ranges::none_of(path, [](char c) { return c == '\\' || (is_ascii(c) && c < ' '); });
}

}  // namespace

struct RequestReader::Parser : wire::request_parser<wire::string_body> {};

RequestReader::RequestReader(const Handler& handler)
    : parser_(std::make_unique<Parser>()), handler_(handler) {
  parser_->header_limit(kMaxHeadBytes);
  parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
}

RequestReader::~RequestReader() = default;

void RequestReader::read_head() {
  const auto& head = parser_->get();
  const std::string_view target = head.target();
  const std::size_t mark = target.find('?');
  auto path = percent_decode(target.substr(0, mark));
  auto query = Form::parse(mark == std::string_view::npos ? "" : target.substr(mark + 1));
  if (!path || !is_plain_path(*path)) throw Refusal(400, "The path is malformed.");
  if (!query) throw Refusal(400, "The query string is malformed, or repeats a field.");
  request_ = {std::string(head.method_string()), std::move(*path), std::move(*query)};
  for (const auto& field : head)
    request_.headers.emplace_back(to_lower(field.name_string()), std::string(field.value()));
  // A proxy in front might see the request end elsewhere.
  if (request_.has_header("transfer-encoding") &&
      !equals_ignoring_case(request_.header("transfer-encoding"), "chunked"))
    throw Refusal(400, "The only transfer encoding is chunked.");
  awaits_continue_ = equals_ignoring_case(request_.header("expect"), "100-continue");
  max_body_bytes_ = handler_.max_body_bytes(request_);
}

std::size_t RequestReader::read(std::string_view bytes) {
  std::size_t used = 0;
  while (used < bytes.size() && !is_done()) {
    // Beast asserts, and so would end the process, when it is given less of a last chunk twice.
    if (max_body_bytes_ && parser_->chunked() && bytes.size() - used < kLastChunk.size()) break;
    boost::system::error_code error;
    used += parser_->put(boost::asio::buffer(bytes.substr(used)), error);
    if (error == wire::error::need_more && bytes.size() - used <= kMaxHeadBytes) break;
    if (error == wire::error::header_limit)
      throw Refusal(431, "The headers are larger than " + readable_size(kMaxHeadBytes) + ".");
    if (error) throw Refusal(400, "This is no HTTP/1.1 request: " + error.message() + ".");
    if (!max_body_bytes_) read_head();
    const std::size_t limit = max_body_bytes_.value_or(0);
    if (parser_->content_length().value_or(body_bytes()) > limit)
      throw Refusal(413, "The body is larger than " + readable_size(limit) + ".");
  }
  return used;
}

bool RequestReader::awaits_continue() {
  return std::exchange(awaits_continue_, false);
}

std::size_t RequestReader::body_bytes() const {
  return parser_->get().body().size();
}

bool RequestReader::is_done() const {
  return parser_->is_done();
}

bool RequestReader::keeps_alive() const {
  return knows_chunks() && parser_->keep_alive();
}

bool RequestReader::knows_chunks() const {
  return parser_->get().version() >= kVersion;
}

Incoming RequestReader::take() {
  request_.body = std::move(parser_->get().body());
  return std::move(request_);
}

std::string write_head(int status, const Headers& headers) {
  wire::fields fields;
  for (const auto& [name, value] : headers) {
    // Whatever it quotes, a value stays one header.
    std::string plain = value;
    std::erase_if(plain, [](char c) { return is_ascii(c) && c < ' '; });
    fields.insert(name, plain);
  }
  return boost::beast::buffers_to_string(wire::fields::writer(fields, kVersion, status).get());
}

}  // namespace assay::http
