#include "base/config/variables.h"

#include <map>

#include "support/expect.h"

namespace assay::config {
namespace {

std::string expanded(std::string_view text) {
  const std::map<std::string, std::string> values = {{"A", "one"},
                                                     {"EMPTY", ""},
                                                     {"NESTED", "${A}"},
                                                     {"PW", "p@s/s?:%"},
                                                     {"HOST", "db.test:5432"},
                                                     {"BASE", "postgres://db.test/shop"}};
  const auto lookup = [&](const std::string& name) {
    return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
  };
  const auto fault = [](std::string_view /*start*/, const std::string& cause, std::string hint) {
    return Error(ErrorCode::kInvalidArgument, cause, std::move(hint));
  };
  return expand(text, lookup, fault).text;
}

TEST(Variables, AreReplacedOnce) {
  EXPECT_EQ(expanded("${A}-${A}"), "one-one");
  EXPECT_EQ(expanded("${NESTED}"), "${A}");
}

TEST(Variables, ADefaultStandsForOneThatIsUnsetOrEmpty) {
  EXPECT_EQ(expanded("${A:-two} ${UNSET:-two} ${EMPTY:-two}"), "one two two");
  EXPECT_EQ(expanded("${UNSET:-}"), "");
}

TEST(Variables, AnyOtherDollarStays) {
  for (const char* text : {"$", "$A", "a$$b", "$1", "${", "${1}", "${}", "$.a[0]", "$$ x $$"})
    EXPECT_EQ(expanded(text), text);
  EXPECT_EQ(expanded("$${A} $${UNSET"), "${A} ${UNSET");
}

TEST(Variables, AValueIsNeverLostUnnoticed) {
  EXPECT_ERROR(kInvalidArgument, "UNSET, which is not set", expanded("a${UNSET}"));
  EXPECT_ERROR(kInvalidArgument, "EMPTY, which is empty", expanded("${EMPTY}"));
  EXPECT_EQ(expanded("a${EMPTY}"), "a");
  for (const char* text : {"${A", "${A-b}", "${A:?b}", "${UNSET:-${A}}"})
    EXPECT_ERROR(kInvalidArgument, "neither ${NAME} nor", expanded(text));
}

TEST(Variables, OnlyAUrlsAccountAndOptionsAreEncoded) {
  EXPECT_EQ(expanded("postgres://${A}:${PW}@${HOST}/shop"),
            "postgres://one:p%40s%2Fs%3F:%25@db.test:5432/shop");
  EXPECT_EQ(expanded("${BASE}?password=${PW}"),
            "postgres://db.test/shop?password=p%40s%2Fs%3F%3A%25");
  EXPECT_EQ(expanded("${PW}"), "p@s/s?:%");
}

TEST(Variables, ASecretIsToldByItsNameOrByAPasswordInIt) {
  for (const char* name : {"DB_PASSWORD", "DB_PASS", "HOOK_TOKEN", "api_key", "CLIENT_SECRET"})
    EXPECT_TRUE((Variable{name, "x"}.is_secret())) << name;
  for (const char* name : {"REGION", "PWD", "CREDENTIALS_DIRECTORY", "PASSWORD_FILE", "BYPASS"})
    EXPECT_FALSE((Variable{name, "x"}.is_secret())) << name;
  EXPECT_TRUE((Variable{"DB_HOST", "postgres://ana:x@db.test"}.is_secret()));
  EXPECT_FALSE((Variable{"DB", "postgres://ana@db.test"}.is_secret()));
}

}  // namespace
}  // namespace assay::config
