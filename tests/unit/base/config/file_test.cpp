#include "base/config/file.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "base/config/reference.h"
#include "base/config/schema.h"
#include "support/expect.h"
#include "support/temporary_folder.h"

namespace assay::config {
namespace {

struct YamlFile : testing::Test {
  Lookup lookup() {
    return [this](const std::string& name) {
      return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
    };
  }
  Node nodes(const std::string& text) { return read_nodes("assay.yaml", text, lookup()); }

  // The value of the key `a`, as JSON.
  std::string checked(const std::string& text, const json::Object& schema) {
    Node root = nodes(text);
    check(root.children.at(0), schema);
    return json::write(root.children.at(0).value);
  }

  Resolution load(std::string_view text, std::vector<Layer> layers = {}) {
    File file(folder.write("assay.yaml", text), lookup());
    std::ranges::move(file.read(settings, sections), std::back_inserter(layers));
    return file.resolve(settings, layers);
  }

  test::TemporaryFolder folder;
  std::map<std::string, std::string> variables = {
      {"N", "7"}, {"WORD", "seven"}, {"TRICK", "x\nrows: 1 # ]}"}, {"MY_TOKEN", "hunter22"}};
  std::int64_t rows = 0;
  std::string title;
  std::string token;
  std::string hook;
  std::vector<std::string> tags;
  std::vector<Setting> settings = {{"rows", {}, whole_number(rows, 1, 100), "10"},
                                   {"title", {}, text(title)},
                                   {"token", {}, secret(token)},
                                   {"hook", {}, secret_url(hook)},
                                   {"tags", {}, names(tags)}};
  Sections sections = {{.name = "page",
                        .schema = fields({{"title", of_type("string")}}),
                        .read = [](const Node& page) {
                          return std::vector{page.children.at(0).as_setting("title")};
                        }}};
};

TEST_F(YamlFile, AVariableIsOneValueWhateverItHolds) {
  load("title: ${TRICK}\ntags: [a, '${WORD}']");
  EXPECT_EQ(title, variables["TRICK"]);
  EXPECT_EQ(rows, 10);
  EXPECT_EQ(tags, (std::vector<std::string>{"a", "seven"}));
}

TEST_F(YamlFile, AnAliasIsExpandedOnce) {
  variables["OUTER"] = "${WORD}";
  const Node root = nodes("a: &x ${OUTER}\nb: *x");
  for (const Node& node : root.children) {
    EXPECT_EQ(node.text, "${WORD}");
    EXPECT_EQ(node.yaml->Scalar(), "${WORD}");
  }
}

TEST_F(YamlFile, AFaultNamesTheLineOfItsVariable) {
  EXPECT_ERROR(kInvalidArgument, "line 4: a.b needs the variable UNSET",
               nodes("a:\n  b: |\n    ${N}\n    ${UNSET}\n"));
  EXPECT_NO_THROW(nodes("# ${UNSET}\na: 1"));
}

TEST_F(YamlFile, AMappingsOwnKeysStandOverMergedOnes) {
  EXPECT_EQ(checked("a:\n  x: &x {m: 1, n: 2}\n  y: {<<: *x, n: 3}", {}),
            R"({"x":{"m":1,"n":2},"y":{"n":3,"m":1}})");
}

TEST_F(YamlFile, AliasesCannotMakeItHuge) {
  std::string text = "a0: &a0 [x, x, x, x]\n";
  for (int level = 1; level < 12; ++level)
    text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
  EXPECT_ERROR(kInvalidArgument, "beyond 200000 values", nodes(text));
}

TEST_F(YamlFile, ASecondDocumentIsNotSkipped) {
  EXPECT_ERROR(kInvalidArgument, "line 3: a second document", nodes("a: 1\n---\nb: 2"));
  EXPECT_NO_THROW(nodes("---\na: 1\n---\n"));
}

TEST_F(YamlFile, TheSchemaGivesEachValueItsType) {
  EXPECT_EQ(checked("a: ${N}", of_type("integer")), "7");
  EXPECT_EQ(checked("a: 007", of_type("string")), R"("007")");
  EXPECT_EQ(checked("a: x", list_of(of_type("string"))), R"(["x"])");
  EXPECT_EQ(checked("a: [1, '1', true, no, '${N}', 007, ~]", {}),
            R"([1,"1",true,"no","7","007",null])");
}

TEST_F(YamlFile, AValueOutsideItsSchemaNamesItsPath) {
  const json::Object schema =
      named(fields({{"sql", of_type("string")}, {"size", of_type("integer")}}, {"sql"}));
  EXPECT_ERROR(kInvalidArgument, "line 3: a.b.sq is not a key. Nearest: sql",
               checked("a:\n  b:\n    sq: x", schema));
  EXPECT_ERROR(kInvalidArgument, "line 2: a.b needs the key sql",
               checked("a:\n  b: {size: 1}", schema));
  EXPECT_ERROR(kInvalidArgument, "a[1].size must be a whole number",
               checked("a: [{name: b, sql: x, size: 1.5}]", schema));
  EXPECT_ERROR(kInvalidArgument, "a must be a mapping or a list", checked("a: x", schema));
  EXPECT_ERROR(kInvalidArgument, "which line 2 has too",
               named_items(nodes("a:\n  b: 1\n  B: 2").children.at(0)));
}

TEST_F(YamlFile, ASectionGivesSettings) {
  load("page: {title: x}");
  EXPECT_EQ(title, "x");
  load("page: {title: x}", {{.origin = "environment", .values = {{"ASSAY_TITLE", "y"}}}});
  EXPECT_EQ(title, "y");
  EXPECT_ERROR(kInvalidArgument, "line 2: title is set twice", load("title: x\npage: {title: y}"));
}

TEST_F(YamlFile, AnErrorQuotesAVariablesNameAndNotItsValue) {
  EXPECT_ERROR(kInvalidArgument, "not '${WORD}'", load("rows: ${WORD}"));
}

TEST_F(YamlFile, ASecretGoesOnlyWhereItIsNeverShown) {
  load("token: ${MY_TOKEN}\nhook: https://hunter22.test/?key=${MY_TOKEN}");
  EXPECT_EQ(token, "hunter22");
  for (const char* text : {"title: a ${MY_TOKEN}", "tags: [a, '${MY_TOKEN}']",
                           "page: {title: '${MY_TOKEN}'}", "hook: https://a.test/${MY_TOKEN}"})
    EXPECT_ERROR(kInvalidArgument, "has the secret MY_TOKEN where", load(text));
}

TEST_F(YamlFile, ItsVariablesNeedNotBeSettings) {
  variables["ASSAY_ROW"] = "3";
  const Layer environment{.origin = "environment", .values = {{"ASSAY_ROW", "3"}}};
  EXPECT_TRUE(load("rows: ${ASSAY_ROW}", {environment}).warnings.empty());
  EXPECT_EQ(rows, 3);
  EXPECT_ERROR(kInvalidArgument, "is not a setting", load("rows: 4", {environment}));
}

TEST_F(YamlFile, AKeyIsReadAgainFromNewContent) {
  const Node first = nodes("a: 1").children.at(0);
  EXPECT_EQ(first.read_again("b: 2\na: ${N}").text, "7");
  EXPECT_ERROR(kInvalidArgument, "no longer has the key a", first.read_again("a:\nb: 2"));
}

TEST_F(YamlFile, TheEditorsSchemaTakesAVariableForANumber) {
  const json::Value schema = file_schema(settings, sections);
  EXPECT_EQ(schema.at_pointer("/properties/rows/anyOf/0/maximum"), 100);
  EXPECT_EQ(schema.at_pointer("/properties/rows/anyOf/1/type"), "string");
  EXPECT_EQ(schema.at_pointer("/properties/page/additionalProperties"), false);
}

}  // namespace
}  // namespace assay::config
