#include "features/catalog/dbt/project.h"

#include "base/text.h"
#include "support/expect.h"
#include "support/property.h"

namespace assay::catalog::dbt {
namespace {

constexpr std::string_view kManifest = R"({
  "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
  "nodes": {
    "model.p.users": {"name": "users", "schema": "s", "meta": {"expose_to_mcp": false, "n": [1.5, {}]}},
    "model.p.b": {"name": "b", "schema": "s", "fqn": ["p", "b"], "columns": {"c": {"meta": null}},
                  "description": "Our users, from `users`: c.users = 'users' in s.users or users_local.", "depends_on": {"nodes": ["model.p.users"]}}},
  "disabled": {"model.p.old": [{"name": "old", "schema": "s", "tags": ["internal_only"]}]}})";

Project load(std::string text) {
  return make_project(read_manifest({"manifest.json", std::move(text)}), {}, {"local"});
}

TEST(Manifest, APlainWordIsScrubbedOnlyWhereItNamesTheModel) {
  const Project project = load(std::string(kManifest));
  ASSERT_EQ(project.catalog->entries().size(), 1U);
  EXPECT_EQ(project.catalog->at(0).description,
            "Our users, from `[private]`: c.users = 'users' in s.[private] or [private].");
}

TEST(Manifest, PrivateTablesSurviveTheStore) {
  const auto stored =
      warehouse::PrivateTables::decode(load(std::string(kManifest)).private_tables->encode());
  EXPECT_TRUE(stored.hides({"S", "Users_local"}, false));
  EXPECT_TRUE(stored.hides({"s", "old"}, false));
  EXPECT_FALSE(stored.hides({"other", "users"}, false));
  EXPECT_TRUE(stored.hides({"other", "users"}, true));
}

TEST(Manifest, AMalformedNumberInMetaSpoilsNothing) {
  EXPECT_FALSE(load(replace_all(kManifest, "1.5", "1e-.5")).private_tables->empty());
}

TEST(Manifest, EveryTruncationIsRefused) {
  for (std::size_t size = 0; size < kManifest.size(); ++size)
    EXPECT_ERROR(kUnavailable, "cannot be read", load(std::string(kManifest.substr(0, size))))
        << size;
}

TEST(Manifest, DamageIsRefusedOrHarmless) {
  test::check_property(
      [] {
        std::string text(kManifest);
        text.replace(
            test::any_between(0, static_cast<int>(text.size()) - 1), test::any_between(0, 9),
            test::any_text({"{", "}", "[", "]", ",", ":", "\"", "null", "-", "1e", "\xFF"}, 0, 3));
        try {
          RC_ASSERT(load(text).catalog->entries().size() <= 3U);
        } catch (const Error& error) {
          RC_ASSERT(error.code() == ErrorCode::kUnavailable);
        }
      },
      3000);
}

}  // namespace
}  // namespace assay::catalog::dbt
