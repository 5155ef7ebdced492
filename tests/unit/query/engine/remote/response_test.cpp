#include "query/engine/remote/response.h"

#include <gtest/gtest.h>

#include "query/engine/remote/account.h"

namespace assay::engine::remote {
namespace {

const std::string late_text = "Code: 395. DB::Exception: Late. (THROW_IF) (version 26.7.2.1)";

TEST(LateException, IsFoundByItsTag) {
  const std::string tail =
      "rows\r\n__exception__\r\nabc\r\n" + late_text + "\n61 abc\r\n__exception__\r\n";
  EXPECT_EQ(find_exception(tail, "abc"), late_text);
  EXPECT_EQ(find_exception(tail, "xyz"), std::nullopt);
}

TEST(LateException, OfAnOlderServerMustEndTheBody) {
  EXPECT_EQ(find_exception("rows" + late_text + "\n", ""), late_text + "\n");
  EXPECT_EQ(find_exception(late_text + "\nrows", ""), std::nullopt);
  EXPECT_EQ(find_exception("a cell (of text)\n", ""), std::nullopt);
}

Account account_with(const std::string& settings) {
  return Account({std::vector<std::string>{"26.7", "UTC", "shop", settings}});
}

std::string sent_by(const Account& account,
                    const RequestedSettings& requested = {.seconds = 10, .memory_bytes = 500}) {
  std::string text;
  for (const auto& setting : account.settings_for(requested))
    text += setting.name + "=" + setting.text + " ";
  return text;
}

TEST(Account, ALimitIsOnlyEverLowered) {
  EXPECT_EQ(sent_by(account_with(R"([["max_memory_usage", "100", "0", null, null]])")), "");
  EXPECT_EQ(sent_by(account_with(R"([["max_memory_usage", "0", "0", null, null]])")),
            "max_memory_usage=500 ");
}

TEST(Account, TheQueryCacheIsMadeLenientOnlyWhenItMayBeOn) {
  const auto with_cache = [](const std::string& value_and_lock) {
    return account_with(R"([["use_query_cache", )" + value_and_lock + R"(, null, null],
        ["query_cache_system_table_handling", "throw", "0", null, null]])");
  };
  const std::string lenient = "query_cache_system_table_handling=ignore ";
  EXPECT_EQ(sent_by(with_cache(R"("0", "0")")), "");
  EXPECT_EQ(sent_by(with_cache(R"("1", "0")")), "use_query_cache=0 ");
  EXPECT_EQ(sent_by(with_cache(R"("1", "1")")), lenient);
  EXPECT_EQ(sent_by(with_cache(R"("0", "0")"), {.may_use_query_cache = true}),
            "use_query_cache=1 " + lenient);
}

TEST(Account, ALockedHazardIsToldAndNotChanged) {
  const Account locked = account_with(R"([["skip_unavailable_shards", "1", "1", null, null]])");
  EXPECT_EQ(sent_by(locked), "");
  EXPECT_EQ(locked.cutters(), std::vector<std::string>{"skip_unavailable_shards"});
}

TEST(Account, AnOverflowModeCutsOnlyWithALimit) {
  const auto with_limit = [](const std::string& rows) {
    return account_with(R"([["sort_overflow_mode", "break", "1", null, null],
        ["max_rows_to_sort", ")" +
                        rows + R"(", "1", null, null]])");
  };
  EXPECT_EQ(with_limit("0").cutters().size(), 0U);
  EXPECT_EQ(with_limit("10").cutters().size(), 1U);
}

}  // namespace
}  // namespace assay::engine::remote
