#include "query/engine/remote/response.h"

#include <fmt/core.h>
#include <zstd.h>

#include "base/text.h"

namespace assay::engine::remote {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
// ClickHouse keeps an exception's block to 16 KiB.
constexpr std::size_t kHeldBytes = 32 << 10;
constexpr std::size_t kStepBytes = 128 << 10;

Error stranger(const http::Server& server, long status, std::string_view body) {
  if (body.find("is for clickhouse-client program") != kNone) {
    return {
        ErrorCode::kUnavailable,
        fmt::format("{} is ClickHouse's native-protocol port, and assay uses its HTTP interface.",
                    server.address()),
        "Use the HTTP port: usually 8123, or 8443 with TLS."};
  }
  // A proxy's page can echo the request's credentials, so none of it is passed on.
  return {ErrorCode::kUnavailable,
          fmt::format("{} answered with HTTP status {}, and not as ClickHouse does.",
                      server.address(), status),
          status == 401 || status == 403
              ? "A proxy in front of it refused the user name, password or certificate."
              : "Check the port, whether it takes TLS, the proxy path, and that the server behind "
                "any proxy is up."};
}

// Of the last exception in `text`, in any of the forms that ClickHouse's Exception.cpp writes.
std::size_t exception_start(std::string_view text) {
  for (std::size_t at = text.rfind("Code: "); at != kNone;
       at = at == 0 ? kNone : text.rfind("Code: ", at - 1)) {
    for (const std::string_view kind :
         {"Poco::Exception. ", "std::exception. ", "Unknown exception. "}) {
      if (text.substr(0, at).ends_with(kind)) return at - kind.size();
    }
    std::string_view rest = text.substr(at);
    consume(rest, "Code: ");
    if (!consume_digits(rest).empty() && rest.starts_with(". ")) return at;
  }
  return kNone;
}

}  // namespace

std::optional<std::string_view> find_exception(std::string_view tail, std::string_view tag) {
  if (!tag.empty()) {
    const std::string mark = fmt::format("__exception__\r\n{}\r\n", tag);
    const std::size_t start = tail.find(mark);
    if (start == kNone) return std::nullopt;
    tail.remove_prefix(start + mark.size());
    // The last line is "<length> <tag>".
    return tail.substr(0, tail.rfind('\n', tail.rfind(tag)));
  }
  if (!tail.ends_with('\n')) return std::nullopt;
  const std::size_t start = exception_start(tail);
  if (start == kNone) return std::nullopt;
  // A cell may hold such words too, but hardly with the server's version at the very end.
  const std::string_view text = tail.substr(start);
  const bool has_version = trim(text).ends_with(')') && text.find(" (version ") != kNone;
  return has_version || !text.starts_with("Code: ") ? std::optional(text) : std::nullopt;
}

// Adds to buffer_, and says whether more may come.
bool Response::receive() {
  context_.check();
  if (packed_.empty() && !filled_output_) {
    try {
      packed_ = connection_.read(context_);
    } catch (const http::Failure& failure) {
      break_ = failure;
    }
    if (packed_.empty()) return false;
    if (!has_started_ && !zstd_ && connection_.header("Content-Encoding") == "zstd")
      zstd_ = {ZSTD_createDCtx(), ZSTD_freeDCtx};
  }
  if (!zstd_) {
    buffer_ += std::exchange(packed_, {});
    return true;
  }
  // A step at a time: a few bytes can stand for gigabytes.
  ZSTD_inBuffer input{packed_.data(), packed_.size(), 0};
  const std::size_t size = buffer_.size();
  buffer_.resize(size + kStepBytes);
  ZSTD_outBuffer output{buffer_.data(), buffer_.size(), size};
  const std::size_t wanted = ZSTD_decompressStream(zstd_.get(), &output, &input);
  buffer_.resize(output.pos);
  packed_.remove_prefix(input.pos);
  is_in_frame_ = wanted != 0;
  filled_output_ = is_in_frame_ && output.pos == output.size;
  return ZSTD_isError(wanted) == 0;
}

void Response::check_start() {
  const long status = connection_.status();
  if (status == 0 && break_) throw http::Failure(*break_);
  const bool is_clickhouse = !connection_.header("X-ClickHouse-Query-Id").empty() ||
                             !connection_.header("X-ClickHouse-Summary").empty();
  if (status == 200 && is_clickhouse) return;
  if (status != 200) {
    const std::size_t start = buffer_.find("Code: ");
    if (start != kNone && buffer_.find("DB::", start) != kNone)
      throw Exception{buffer_.substr(start)};
    const std::size_t other = is_clickhouse ? exception_start(buffer_) : kNone;
    if (other != kNone) throw Exception{buffer_.substr(other)};
  }
  const Error error = stranger(server_, status, buffer_);
  // A gateway has given up on the server, which may work on.
  if (status == 502 || status == 504) throw http::Failure(error.code(), error.what(), error.hint());
  throw Error(error);
}

void Response::check_end() {
  const std::string_view tail =
      std::string_view(buffer_).substr(buffer_.size() - std::min(buffer_.size(), kHeldBytes));
  if (const auto text = find_exception(tail, connection_.header("X-ClickHouse-Exception-Tag")))
    throw Exception{std::string(*text)};
  if (break_ || is_in_frame_) {
    throw http::Failure(ErrorCode::kUnavailable,
                        fmt::format("The connection to {} broke before the result was complete.",
                                    server_.address()),
                        "No partial result is given. Call again.");
  }
}

std::string_view Response::next() {
  buffer_.erase(0, std::exchange(given_, 0));
  if (has_ended_) return {};
  while (!has_ended_ && buffer_.size() < 4 * kHeldBytes) has_ended_ = !receive();
  if (!std::exchange(has_started_, true)) check_start();
  if (has_ended_) check_end();
  given_ = buffer_.size() - (has_ended_ ? 0 : kHeldBytes);
  return std::string_view(buffer_).substr(0, given_);
}

}  // namespace assay::engine::remote
