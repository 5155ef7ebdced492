#include "base/time.h"
#include "platform/store/local_store.h"
#include "query/warehouse/collector.h"
#include "query/warehouse/page.h"
#include "query/warehouse/receipts.h"
#include "support/expect.h"
#include "support/property.h"
#include "support/temporary_folder.h"

namespace assay::warehouse {
namespace {

using test::any_between;
using Table = std::vector<std::vector<std::string>>;

Result collect(const Table& table, std::size_t columns, Caps caps, std::string sql = "SELECT") {
  Collector collector({.id = random_id("r_"),
                       .created_at = unix_milliseconds(),
                       .sql = std::move(sql),
                       .source = "local",
                       .database = "default",
                       .tables = {"default.t"}},
                      caps);
  collector.begin(std::vector<engine::Column>(columns, {"name", "String"}));
  for (const auto& row : table) {
    std::vector<engine::Cell> cells(columns);
    for (std::size_t index = 0; index < columns; ++index)
      json::write_string(cells[index].json, row.at(index));
    if (!collector.row(cells)) break;
  }
  return std::move(collector).finish();
}

TEST(Pages, FitTheirLimitAndAddUpToTheStoredRows) {
  test::check_property([] {
    const std::size_t columns = any_between(1, 3);
    const std::size_t limit = any_between(1400, 5000);
    Table table(any_between(0, 25));
    for (auto& row : table) {
      while (row.size() < columns) {
        const std::string piece = test::any_of({"a", "é", "\"", "\n", "\x01", "😀"});
        std::string& cell = row.emplace_back();
        for (int count = any_between(0, 9) == 0 ? any_between(0, 3000) : any_between(0, 30);
             count > 0; --count)
          cell += piece;
      }
    }
    const Result result =
        collect(table, columns, {.rows = 20, .reply_bytes = limit, .stored_bytes = 20'000},
                std::string(any_between(1, any_between(0, 1) == 0 ? 100 : 6000), '"'));
    json::Array rows;
    std::string text = first_page(result, limit).write();
    while (true) {
      RC_ASSERT(text.size() <= limit);
      const json::Value page = json::parse(text);
      rows.insert(rows.end(), page.at("rows").as_array().begin(), page.at("rows").as_array().end());
      RC_ASSERT(page.at("truncated").as_bool() == !page.at("warnings").as_array().empty());
      if (page.at("next_page_token").is_null()) break;
      RC_ASSERT(page.at("truncated").as_bool() && !page.at("rows").as_array().empty());
      text = receipt_page(result, json::text_of(page.at("next_page_token")), limit).write();
    }
    RC_ASSERT(sha256(json::write(rows)) == result.receipt.sha256);
    RC_ASSERT(receipt_page(result, "", limit).write().size() <= limit);

    bool is_whole = rows.size() == table.size();
    for (std::size_t cell = 0; cell < rows.size() * columns; ++cell) {
      const std::string& given = table[cell / columns][cell % columns];
      const std::string_view shown = json::text_of(rows[cell / columns].at(cell % columns));
      is_whole = is_whole && shown == given;
      RC_ASSERT(shown == given ||
                (shown.ends_with("…") && given.starts_with(shown.substr(0, shown.size() - 3))));
    }
    RC_ASSERT(result.receipt.truncated == !is_whole);
  });
}

TEST(Collector, RefusesRatherThanCutsShortValues) {
  const Caps caps{.rows = 1, .reply_bytes = 2000, .stored_bytes = 2000};
  EXPECT_ERROR(kTooLarge, "fewer columns",
               collect({std::vector<std::string>(40, "123456789012345678901234")}, 40, caps));
}

class StoredResults : public testing::Test {
 protected:
  Result save(std::size_t bytes, std::int64_t age = 0) {
    Result result = collect({{std::string(bytes, 'x')}}, 1,
                            {.rows = 1, .reply_bytes = 100'000, .stored_bytes = 100'000});
    result.receipt.created_at -= age;
    receipts.save(result, owner);
    return result;
  }

  test::TemporaryFolder home;
  std::unique_ptr<store::Store> store = store::make_local_store(home.path());
  Receipts receipts{*store, {.milliseconds = 3'600'000, .bytes = 200'000}};
  Caller owner{.id = "owner"};
};

TEST_F(StoredResults, ComeBackWholeAndOnlyToTheirOwner) {
  for (const std::size_t bytes : {10, 30'000}) {
    const Result saved = save(bytes);
    const Result loaded = receipts.load(saved.receipt.id, owner);
    EXPECT_EQ(receipt_page(loaded, "", 100'000).write(), receipt_page(saved, "", 100'000).write());
    EXPECT_ERROR(kNotFound, "no result", receipts.load(saved.receipt.id, {.id = "other"}));
    EXPECT_ERROR(kNotFound, "no result", receipts.cite(saved.receipt.id, {.id = "other"}));
  }
  EXPECT_TRUE(receipts.recent_ids({.id = "other"}, 10).empty());
}

TEST_F(StoredResults, ExpireOldestFirstUnlessCited) {
  const std::string cited = save(30'000, 2000).receipt.id;
  receipts.cite(cited, owner);
  const std::string uncited = save(30'000, 1000).receipt.id;
  std::string newest;
  for (int age = 20; age > 0; --age) newest = save(30'000, age).receipt.id;

  EXPECT_EQ(receipts.load(cited, owner).receipt.id, cited);
  EXPECT_EQ(receipts.load(newest, owner).receipt.id, newest);
  EXPECT_ERROR(kNotFound, "expire", receipts.load(uncited, owner));
  EXPECT_ERROR(kNotFound, "expire", receipts.load(save(10, 3'700'000).receipt.id, owner));
  EXPECT_LE(receipts.usage().bytes, 200'000 + 31'000);
  EXPECT_EQ(std::distance(fs::directory_iterator(home.path() / "blobs/results"), {}),
            receipts.usage().results - 1);
}

TEST_F(StoredResults, AShortenedFileIsAnErrorAndNotAShortResult) {
  const std::string id = save(30'000).receipt.id;
  fs::resize_file(home.path() / "blobs/results" / id, 0);
  EXPECT_ERROR(kUnavailable, "damaged", receipts.load(id, owner));
}

}  // namespace
}  // namespace assay::warehouse
