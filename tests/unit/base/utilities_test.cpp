#include <atomic>
#include <latch>

#include "base/call_context.h"
#include "base/nearest.h"
#include "base/page_token.h"
#include "base/pool.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/worker_pool.h"
#include "support/expect.h"
#include "support/temporary_folder.h"

namespace assay {
namespace {

TEST(Secrets, NamesOfCredentialsAreKnownInAnySpelling) {
  for (const char* name : {"password", "DB_PASSWD", "api-key", "accessToken", "token",
                           "client_secret", "Authorization", "github_token"}) {
    EXPECT_TRUE(is_secret_name(name)) << name;
  }
  for (const char* name : {"token_symbol", "page_token", "next_page_token", "key", "author"}) {
    EXPECT_FALSE(is_secret_name(name)) << name;
  }
}

TEST(Secrets, UrlsLoseTheirCredentialsAndNothingElse) {
  const auto redacted = [](std::string_view text) {
    return replace_all(redact_urls(text), kRedacted, "*");
  };
  EXPECT_EQ(redacted("at postgres://ann:pw@db.test:5432/x failed"),
            "at postgres://ann:*@db.test:5432/x failed");
  EXPECT_EQ(redacted("x://ann:p@s/s:w@db.test/x"), "x://ann:*@db.test/x");
  EXPECT_EQ(redacted("x://ann:p?w@db.test/x"), "x://ann:*@db.test/x");
  EXPECT_EQ(redacted("'x://a.test/?q=1&api_key=k&X-Amz-Signature=s', 'y://:pw@b.test'"),
            "'x://a.test/?q=1&api_key=*&X-Amz-Signature=*', 'y://:*@b.test'");
  const std::string plain = "x://ann@db.test:8123/db?page_token=7 and ann:pw@home";
  EXPECT_EQ(redacted(plain), plain);
}

TEST(Text, NeverSplitsACharacter) {
  EXPECT_EQ(utf8_prefix("a€b", 3), "a");
  EXPECT_EQ(abbreviate("a€b", 4), "a€…");
  EXPECT_EQ(abbreviate("a€b", 5), "a€b");
  EXPECT_FALSE(is_utf8("\xED\xA0\x80"));
  EXPECT_EQ(compose_accents("e\u0301"), "é");
  EXPECT_EQ(compose_accents("\xFF"), "\xFF");
  EXPECT_EQ(display_width("日本e\u0301"), 5);
}

TEST(Text, SplitsJoinsAndReplaces) {
  EXPECT_EQ(join(split(",a,,", ','), "|"), "|a||");
  EXPECT_EQ(replace_all("aaa", "a", "aa"), "aaaaaa");
  EXPECT_EQ(readable_size(13'526'630), "12.9 MiB");
  EXPECT_FALSE(parse_number<int>("12x"));
  EXPECT_FALSE(parse_number<int>("2147483648"));
}

TEST(Text, OnlyAsciiLettersHaveACase) {
  for (int first = 0; first < 256; ++first) {
    for (int second = 0; second < 256; ++second) {
      const std::string a(1, static_cast<char>(first));
      const std::string b(1, static_cast<char>(second));
      ASSERT_EQ(equals_ignoring_case(a, b), to_lower(a) == to_lower(b)) << first << ' ' << second;
    }
  }
  EXPECT_FALSE(equals_ignoring_case("from", "FROMS"));
}

TEST(Nearest, RanksSlipsFirst) {
  EXPECT_EQ(edit_distance("kitten", "sitting"), 3);
  EXPECT_EQ(edit_distance("form", "from"), 1);
  const std::vector<std::string> choices = {"airports", "Flights", "fares", "Flights"};
  EXPECT_EQ(join(nearest("FLIHGTS", choices, 2), " "), "Flights fares");
  EXPECT_EQ(nearest_hint("x", {}), "");
}

TEST(PageToken, ServesOnlyItsOwnListing) {
  const std::string position("a\0\xFF", 3);
  const std::string token = make_page_token("tables", position);
  EXPECT_EQ(read_page_token("tables", token), position);
  EXPECT_EQ(read_page_token("tables", ""), "");
  EXPECT_ERROR(kInvalidArgument, "page_token", read_page_token("columns", token));
  EXPECT_ERROR(kInvalidArgument, "page_token", read_page_token("tables", token + "00"));
  EXPECT_ERROR(kInvalidArgument, "page_token", read_page_token("tables", "zz"));
}

TEST(Hash, MatchesTheStandard) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_NE(random_id("r_"), random_id("r_"));
}

TEST(CallContext, StopsAtCancellationOrTheEarliestDeadline) {
  const std::stop_source source;
  int beats = 0;
  const CallContext context = CallContext(source.get_token(), [&] { ++beats; }).with_timeout(3600);
  context.check();
  EXPECT_EQ(beats, 1);
  EXPECT_ERROR(kTimeout, "0 s", context.with_timeout(0).with_timeout(60).check());
  source.request_stop();
  EXPECT_ERROR(kCancelled, "", context.check());
}

TEST(WorkerPool, RunsTasksAtOnceAndFinishesThemAll) {
  std::atomic<int> done = 0;
  std::latch together(3);
  {
    WorkerPool pool(3);
    for (int i = 0; i < 3; ++i) pool.submit([&] { together.arrive_and_wait(); });
    for (int i = 0; i < 100; ++i) pool.submit([&] { ++done; });
  }
  EXPECT_EQ(done, 100);
}

TEST(Pool, ReusesConnectionsAndMakesOthersWait) {
  Pool<int> pool(1);
  {
    auto lease = pool.acquire({});
    lease.connection = std::make_unique<int>(7);
    EXPECT_ERROR(kTimeout, "", pool.acquire(CallContext().with_timeout(0.01)));
    EXPECT_EQ(pool.acquire_extra().connection, nullptr);
  }
  EXPECT_EQ(*pool.acquire({}).connection, 7);
}

TEST(File, IsPrivateAndNamedInErrors) {
  const test::TemporaryFolder folder;
  const fs::path file = folder.write("a/b/c", std::string(40'000, 'x'));
  EXPECT_EQ(read_file(file).size(), 40'000);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(fs::status(folder.path() / "a").permissions(), fs::perms::owner_all);
  EXPECT_ERROR(kUnavailable, "gone: No such file", read_file(folder.path() / "gone"));
  EXPECT_TRUE(is_within("/a/b", "/a"));
  EXPECT_FALSE(is_within("/ab", "/a"));
}

}  // namespace
}  // namespace assay
