#include "features/catalog/reference/query_rules.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace assay::catalog {

QueryRules QueryRules::read(const fs::path& folder) {
  const auto member = [&](std::string_view relative) {
    std::error_code ignored;
    fs::path file = fs::canonical(folder / relative, ignored);
    if (fs::is_regular_file(file, ignored) && is_within(file, fs::canonical(folder, ignored)))
      return file;
    throw Error(ErrorCode::kUnavailable,
                fmt::format("It has no file {}.", abbreviate(relative, 200)));
  };
  try {
    std::error_code ignored;
    if (fs::exists(folder / ".git", ignored))
      return {read_file(member("skills/clickhouse-best-practices/AGENTS.md"))};
    const json::Value manifest = json::parse(read_file(member("bundle_manifest.json")));
    if (const json::Array* required = json::member(manifest, "required_files").if_array()) {
      for (const json::Value& name : *required) member(json::text_of(name));
    }
    return {read_file(member(json::text_of(json::member(manifest, "compiled_rules_path")))),
            std::string(json::text_of(json::member(manifest, "source_ref")))};
  } catch (const Error& error) {
    throw Error(ErrorCode::kUnavailable, fmt::format("{} is no whole bundle of query rules. {}",
                                                     folder.string(), error.what()));
  }
}

}  // namespace assay::catalog
