#include "base/config/resolve.h"

#include "base/config/file.h"
#include "base/text.h"
#include "support/expect.h"
#include "support/temporary_folder.h"

namespace assay::config {
namespace {

using test::mentions;

struct Settings : testing::Test {
  std::vector<Setting> declared() {
    return {
        {"max_rows", {"OLD_ROWS", "ASSAY_ROWS"}, whole_number(max_rows, 1, 100), "10"},
        {"timeout", {}, number(timeout, 0.5, 60), "30"},
        {"level", {}, choice(level, {"info", "warn"}), "info"},
        {"databases", {}, names(databases)},
        {"home", {}, path(home)},
        {"data", {}, existing_paths(data)},
    };
  }
  Resolution resolve_from(const std::vector<Layer>& layers) { return resolve(declared(), layers); }

  static Layer environment(std::vector<const char*> variables) {
    variables.push_back(nullptr);
    return environment_layer(variables.data());
  }
  Layer dotenv(std::string_view text) const { return dotenv_layer(folder.write(".env", text)); }
  Layer yaml(std::string_view text) const {
    return File(folder.write("assay.yaml", text), {}).read({}, {}).back();
  }
  void resolve_yaml(std::string_view text) {
    File file(folder.write("assay.yaml", text), {});
    file.resolve(declared(), file.read(declared(), {}));
  }

  test::TemporaryFolder folder;
  std::int64_t max_rows = 0;
  double timeout = 0;
  std::string level;
  std::vector<std::string> databases;
  fs::path home;
  std::vector<fs::path> data;
};

TEST_F(Settings, TheFirstLayerWithAValueWins) {
  std::vector<Layer> layers = {
      {.origin = "flags", .keys = Layer::Keys::kFlags, .values = {{"--max-rows", "1"}}},
      environment({"OLD_ROWS=2"}),
      dotenv("OLD_ROWS=9\nASSAY_MAX_ROWS=3"),
      yaml("Max-Rows: 4")};
  for (int expected = 1; !layers.empty(); layers.erase(layers.begin()), ++expected) {
    EXPECT_TRUE(mentions(resolve_from(layers).settings[0].origin, layers.front().origin));
    EXPECT_EQ(max_rows, expected);
  }
  EXPECT_EQ(resolve_from({environment({"ASSAY_MAX_ROWS= "})}).settings[0].origin, "default");
  EXPECT_EQ(max_rows, 10);
}

TEST_F(Settings, ABadValueNamesItsSettingAndOrigin) {
  const auto set = [&](const char* variable) { resolve_from({environment({variable})}); };
  EXPECT_ERROR(kInvalidArgument,
               "ASSAY_MAX_ROWS (environment, as OLD_ROWS) must be a whole number from 1 to 100, "
               "not '101'.",
               set("OLD_ROWS=101"));
  EXPECT_ERROR(kInvalidArgument, "ASSAY_MAX_ROWS", set("ASSAY_MAX_ROWS=5x"));
  EXPECT_ERROR(kInvalidArgument, "ASSAY_TIMEOUT", set("ASSAY_TIMEOUT=nan"));
  EXPECT_ERROR(kInvalidArgument, "one of info, warn", set("ASSAY_LEVEL=loud"));
  EXPECT_ERROR(kInvalidArgument, "gone: No such file", resolve_from({yaml("data: gone")}));
  EXPECT_ERROR(kInvalidArgument, "not a list", resolve_from({yaml("max_rows: [1]")}));
}

TEST_F(Settings, AListIsNeverShortenedSilently) {
  for (const Layer& layer : {environment({"ASSAY_DATABASES= a, b,"}), yaml("databases: [a, b]"),
                             environment({R"(ASSAY_DATABASES=["a","b"])"})}) {
    databases.clear();
    resolve_from({layer});
    EXPECT_EQ(join(databases, "|"), "a|b");
  }
  EXPECT_ERROR(kInvalidArgument, "at least one", resolve_from({dotenv("ASSAY_DATABASES=,")}));
  EXPECT_ERROR(kInvalidArgument, "at least one", resolve_from({yaml("data: ['']")}));
  EXPECT_ERROR(kInvalidArgument, "JSON array", resolve_from({dotenv("ASSAY_DATABASES=[a]")}));
  EXPECT_ERROR(kInvalidArgument, "JSON array", resolve_from({dotenv("ASSAY_DATABASES=[1,\"a\"]")}));
}

TEST_F(Settings, APathInAFileStartsAtThatFile) {
  const fs::path file = folder.write("sub/a.csv", "");
  resolve_yaml("home: ./state/\ndata: sub:sub/../sub/a.csv");
  EXPECT_EQ(home, folder.path() / "state");
  EXPECT_EQ(data, (std::vector{file.parent_path(), file}));
  resolve_from({environment({"ASSAY_HOME=state"})});
  EXPECT_EQ(home, fs::current_path() / "state");
}

TEST_F(Settings, AnUnknownNameIsPointedOut) {
  const Resolution resolution =
      resolve_from({environment({"ASSAY_IMAGE=5", "ASSAY_ROWS=5", "PATH=/bin"})});
  ASSERT_EQ(resolution.warnings.size(), 1);
  EXPECT_TRUE(mentions(resolution.warnings[0], "ASSAY_IMAGE (environment) is not a setting"));
  EXPECT_ERROR(kInvalidArgument, "Nearest: ASSAY_MAX_ROWS",
               resolve_from({environment({"ASSAY_MAX_ROW=5"})}));
  EXPECT_ERROR(kInvalidArgument, "Nearest: max_rows", resolve_yaml("max_row: 5"));
}

TEST_F(Settings, DotenvIsReadAsOtherToolsReadIt) {
  std::string read;
  const Layer layer = dotenv(
      "\uFEFF# A=0\r\nexport A = x#y # why\r\nB=\"p \\\" # q\nr\" # why\nC= # unset\nnoise\nD='='");
  for (const auto& [name, value] : layer.values) {
    read += name + "<" + std::get<std::string>(value) + ">";
  }
  EXPECT_EQ(read, "A<x#y>B<p \" # q\nr>C<>D<=>");
}

TEST_F(Settings, ABrokenFileNamesItsLine) {
  EXPECT_ERROR(kInvalidArgument, ".env, line 2: a quote", dotenv("A=1\nB='x\n"));
  EXPECT_ERROR(kInvalidArgument, "line 2: A is set twice", yaml("a: 1\nA: 2"));
  EXPECT_ERROR(kInvalidArgument, "line 3: a.b is set twice", yaml("a:\n  b: 1\n  b: 2"));
  EXPECT_ERROR(kInvalidArgument, "nested too deeply", yaml("a: &self {b: *self}"));
  EXPECT_ERROR(kInvalidArgument, "line 1: home must be one value", resolve_yaml("home:\n  b: 1"));
  EXPECT_ERROR(kInvalidArgument, "name: value", yaml("- a"));
  EXPECT_ERROR(kInvalidArgument, "assay.yaml, line", yaml("a: [1"));
}

}  // namespace
}  // namespace assay::config
