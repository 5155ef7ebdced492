#include "compat/clickhouse/outside_reads.h"

#include <fmt/core.h>
#include <glob.h>

#include <set>
#include "base/error.h"
#include "base/finally.h"
#include "base/text.h"
#include "base/url.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::compat::clickhouse {
namespace {

constexpr std::ptrdiff_t kMaxBraces = 4;

std::vector<fs::path> matches(const std::string& pattern) {
  glob_t found{};
  const Finally release([&] { globfree(&found); });
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only its tilde expansion is, and that is off.
  if (glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) != 0) return {};
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

std::string as_pattern(const fs::path& folder) {
  std::string pattern;
  for (const char c : folder.string()) pattern.append(is_word_char(c) || c == '/' ? "" : "\\") += c;
  return pattern;
}

// A name that starts with a dot, such as .env, is not data.
bool is_served(const fs::path& file, const fs::path& root, const std::vector<fs::path>& hidden) {
  std::error_code ignored;
  const fs::path real = fs::canonical(file, ignored);
  const fs::path top = fs::canonical(root, ignored);
  const auto hides = [&](const fs::path& folder) {
    return is_within(real, fs::weakly_canonical(folder, ignored));
  };
  const auto is_dotted = [](const fs::path& part) {
    return part != "." && part.string().starts_with('.');
  };
  return fs::is_regular_file(real, ignored) && is_within(real, top) &&
         std::ranges::none_of(hidden, hides) &&
         std::ranges::none_of(real.lexically_relative(top), is_dotted) &&
         real.filename() != "assay.yaml";
}

std::vector<fs::path> resolve(const std::string& pattern, const OutsideReads& reads) {
  const auto refusal = [](const std::string& message, const char* hint) {
    return Error(ErrorCode::kNotAllowed, message, hint);
  };
  // glob() would read ** as *, and silently miss the deeper files.
  if (pattern.find("**") != std::string::npos || std::ranges::count(pattern, '{') > kMaxBraces)
    throw refusal("A file pattern here has no **, and at most four pairs of braces.",
                  "Use *, ? and {a,b}, as in '*/*.csv'.");
  std::set<fs::path> files;
  for (const fs::path& root : reads.roots) {
    std::error_code ignored;
    const fs::path folder = fs::is_directory(root, ignored) ? root : root.parent_path();
    for (const fs::path& file :
         matches(pattern.starts_with('/') ? pattern : as_pattern(folder) + "/" + pattern)) {
      if (is_served(file, root, reads.hidden)) files.insert(fs::canonical(file, ignored));
    }
  }
  if (files.empty())
    throw refusal(fmt::format("No served file matches {}.", abbreviate(pattern, 200)),
                  "file() reads only the files and folders in ASSAY_DATA.");
  // ClickHouse would take such a name for a pattern again.
  if (std::ranges::any_of(files, [](const fs::path& file) {
        return file.string().find_first_of("*?{") != std::string::npos;
      }))
    throw refusal("A matching file has *, ? or { in its path.", "Rename it.");
  return {files.begin(), files.end()};
}

void check_host(const std::string& address, const OutsideReads& reads) {
  // The path may hold a pattern, which is no valid URL.
  const auto url = Url::parse(address.substr(0, address.find('/', address.find("://") + 3)));
  if (url && is_one_of(url->scheme, {"http", "https", "s3"})) {
    const std::string host = url->scheme == "s3" ? url->host + ".s3.amazonaws.com" : url->host;
    const std::uint16_t usual = url->scheme == "http" ? 80 : 443;
    const std::uint16_t port = url->port == 0 ? usual : url->port;
    if (contains(reads.hosts, fmt::format("{}:{}", host, port)) ||
        (port == usual && contains(reads.hosts, host)))
      return;
  }
  throw Error(
      ErrorCode::kNotAllowed,
      "url() and s3() read only the hosts that the operator has listed in ASSAY_CHDB_HOSTS.",
      reads.hosts.empty() ? "None is listed." : "Listed: " + join(reads.hosts, ", ") + ".");
}

}  // namespace

OutsideReads::Checked OutsideReads::check(std::string_view sql) const {
  Checked checked;
  const auto tokens = sql::clickhouse::tokenize(sql);
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end();) {
    const auto token = cursor.take();
    const std::string function = token.is_name() ? token.value() : "";
    if (!is_one_of(function, {"file", "url", "s3"}) || !cursor.accept("(")) continue;
    const auto place = cursor.take();
    if (place.kind != sql::clickhouse::TokenKind::kString || !cursor.peek().is_any({",", ")"}))
      throw Error(ErrorCode::kNotAllowed,
                  function + "() must name what it reads in one plain string.",
                  "Write it in single quotes.");
    if (function != "file") {
      check_host(place.value(), *this);
      continue;
    }
    const std::vector<fs::path> files = resolve(place.value(), *this);
    const std::vector<std::string> names(files.begin(), files.end());
    checked.sql.append(sql.begin(), place.text.begin());
    checked.sql += names.size() == 1 ? sql::clickhouse::quote_string(names.front())
                                     : sql::clickhouse::quote_list(names);
    sql = {place.text.end(), sql.end()};
    checked.files.insert(checked.files.end(), files.begin(), files.end());
  }
  checked.sql += sql;
  return checked;
}

}  // namespace assay::compat::clickhouse
