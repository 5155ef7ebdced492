#include <fmt/core.h>

#include "base/crypto.h"
#include "base/url.h"
#include "server/http/perimeter.h"
#include "server/http/request_reader.h"
#include "support/property.h"

namespace assay::http {
namespace {

struct Unused final : Handler {
  std::size_t max_body_bytes(const Incoming& /*head*/) const override { return 100; }
  void accept(std::shared_ptr<Exchange> /*exchange*/) override {}
  void note_refusal(int /*status*/, const std::string& /*address*/) override {}
  bool is_idle() const override { return true; }
};

// Within a property. What was read and what is left over, or the refusal's status.
std::string read_in_pieces(std::string_view bytes, int largest) {
  const Unused handler;
  RequestReader reader(handler);
  std::string unread;
  try {
    while (!bytes.empty() && !reader.is_done()) {
      const std::string_view piece = bytes.substr(0, test::any_between(1, largest));
      bytes.remove_prefix(piece.size());
      unread += piece;
      unread.erase(0, reader.read(unread));
    }
  } catch (const Refusal& refusal) {
    return std::to_string(refusal.reply().status);
  }
  if (!reader.is_done()) return "unfinished";
  const Incoming request = reader.take();
  return fmt::format("{}|{}|{}|{}{}", request.query["q"], request.header("x"), request.body, unread,
                     bytes);
}

TEST(RequestReader, ReadsTheSameWhereverTheBytesAreCut) {
  test::check_property([] {
    const std::string value = test::any_text({"a", " ", "+", "&", "=", "%", "é"}, 0, 6);
    std::string body;
    std::string chunks;
    for (int count = test::any_between(0, 4); count > 0; --count) {
      const std::string chunk = test::any_text({"a", "\r\n", "0", "0\r\n\r\n"}, 1, 20);
      body += chunk;
      chunks += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
    }
    // A trailer must not pass for a header.
    const std::string rest =
        test::any_between(0, 1) == 0
            ? fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body)
            : fmt::format("Transfer-Encoding: chunked\r\n\r\n{}0\r\nX: 3\r\n\r\n", chunks);
    const std::string request =
        fmt::format("POST /?q={} HTTP/1.1\r\nX: 1\r\nx: 2\r\n{}NEXT", percent_encode(value), rest);
    RC_ASSERT(read_in_pieces(request, test::any_between(1, 200)) ==
              (body.size() > 100 ? "413" : fmt::format("{}|1,2|{}|NEXT", value, body)));
  });
}

TEST(WriteHead, AValueStaysOneHeader) {
  EXPECT_EQ(write_head(302, {{"Location", "/a\r\nSet-Cookie: b"}}),
            "HTTP/1.1 302 Found\r\nLocation: /aSet-Cookie: b\r\n\r\n");
}

std::string dotted(std::uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24U, (address >> 16U) & 255U, (address >> 8U) & 255U,
                     address & 255U);
}

TEST(Network, HoldsWhatSharesItsPrefixInEitherSpelling) {
  test::check_property([] {
    const auto base = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>());
    const int bits = test::any_between(1, 32);
    const int flipped = test::any_between(0, 31);
    const std::string other = test::any_of({"", "::ffff:"}) + dotted(base ^ (1U << (31 - flipped)));
    const Network range = Network::parse(fmt::format("{}/{}", dotted(base), bits)).value();
    RC_ASSERT(range.holds(Network::parse(other).value()) == (flipped >= bits));
  });
  for (const char* bad : {"", "abcd", "1.2.3", "1.2.3.4/33", "::/129", "1.2.3.4/", "fe80::1%eth0"})
    EXPECT_FALSE(Network::parse(bad)) << bad;
}

TEST(Perimeter, BelievesOnlyWhatTrustedProxiesAdded) {
  const Perimeter perimeter({.proxies = {Network::parse("10.0.0.0/8").value()}});
  const auto client = [&](const char* socket, const char* hops) {
    return perimeter.address_of({.headers = {{"x-forwarded-for", hops}}, .socket_address = socket})
        .text();
  };
  EXPECT_EQ(client("192.0.2.1", "198.51.100.1"), "192.0.2.1");
  EXPECT_EQ(client("::ffff:10.0.0.1", "10.9.9.9, 198.51.100.1, 10.0.0.2"), "198.51.100.1");
  EXPECT_EQ(client("10.0.0.1", "[2001:db8::1]:443"), "2001:db8::1");
  EXPECT_EQ(client("10.0.0.1", "198.51.100.1, unknown"), "10.0.0.1");
}

TEST(Perimeter, WhereAnyHostWillDoNoPageIsItsOwn) {
  const Perimeter perimeter({});
  EXPECT_EQ(perimeter.admit({.headers = {{"host", "pod-7:8000"}}}, false), "http://pod-7:8000");
  EXPECT_THROW(
      perimeter.admit({.headers = {{"host", "a.example"}, {"origin", "http://a.example"}}}, true),
      Refusal);
  EXPECT_THROW(perimeter.admit({.headers = {{"host", "a.example/\"x"}}}, false), Refusal);
  EXPECT_THROW(perimeter.admit({}, false), Refusal);
}

TEST(Base64, ReadsWhatItWroteAndNoOtherSpelling) {
  test::check_property([] {
    const auto bytes = *rc::gen::arbitrary<std::string>();
    RC_ASSERT(from_base64(to_base64(bytes)) == bytes);
    RC_ASSERT(from_base64url(to_base64url(bytes)) == bytes);
  });
  EXPECT_EQ(to_base64url("\xFB\xFF"), "-_8");
  for (const char* bad : {"-_9", "+/8", "-_8=", "A", " AAAA", "===="})
    EXPECT_FALSE(from_base64url(bad)) << bad;
}

}  // namespace
}  // namespace assay::http
