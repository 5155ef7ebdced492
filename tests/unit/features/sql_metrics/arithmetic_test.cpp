#include "features/sql_metrics/arithmetic.h"

#include "support/property.h"

namespace assay::sql_metrics {
namespace {

Decimal thousandths(int count) {
  return Decimal::parse(std::to_string(count) + "e-3").value_or(Decimal());
}

TEST(Arithmetic, OrdersAndSubtractsAsIntegersDo) {
  test::check_property([] {
    const int a = test::any_between(-30, 30) * test::any_between(1, 1000);
    const int b = test::any_between(-30, 30) * test::any_between(1, 1000);
    RC_ASSERT(std::is_lt(order_of(thousandths(a), thousandths(b))) == (a < b));
    RC_ASSERT(std::is_eq(order_of(thousandths(a), thousandths(b))) == (a == b));
    const Change change(json::Value(thousandths(a).text()), json::Value(thousandths(b).text()));
    RC_ASSERT(json::text_of(change.delta) == thousandths(b - a).text());
  });
}

TEST(Arithmetic, KeepsWideNumbersExactAndARisePositive) {
  EXPECT_EQ(Change("90071992547409930", "90071992547409931").delta, "1");
  EXPECT_EQ(Change(-9007199254740991, 9007199254740991).delta, "18014398509481982");
  EXPECT_EQ(Change(-10, -5).percent, 50.0);
  EXPECT_TRUE(Change(0, 5).percent.is_null());
  EXPECT_TRUE(Change("NaN", 5).delta.is_null());
}

}  // namespace
}  // namespace assay::sql_metrics
