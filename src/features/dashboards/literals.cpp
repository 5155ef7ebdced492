#include "features/dashboards/literals.h"

#include "base/text.h"

namespace assay::dashboards {
namespace {

constexpr std::string_view kQuotes = "\"'`";

void skip_spaces(std::string_view& rest) {
  while (!rest.empty() && is_space(rest.front())) rest.remove_prefix(1);
}

// `rest` starts at its opening quote.
void read_string(std::string_view& rest, Literals::Query& query) {
  const char quote = rest.front();
  rest.remove_prefix(1);
  while (!rest.empty() && rest.front() != quote && (quote == '`' || rest.front() != '\n')) {
    if (quote == '`' && consume(rest, "${")) {
      rest.remove_prefix(std::min(rest.find('}'), rest.size()));
      consume(rest, "}");
      query.sql += "NULL";
      query.is_whole = false;
      continue;
    }
    const bool is_escaped = rest.size() > 1 && consume(rest, "\\");
    query.sql += is_escaped && is_one_of(rest.substr(0, 1), {"n", "r", "t"}) ? ' ' : rest.front();
    rest.remove_prefix(1);
  }
  consume(rest, {&quote, 1});
}

// Reads a string literal, with the strings that + joins to it.
Literals::Query read_query(std::string_view& rest) {
  Literals::Query query;
  while (true) {
    read_string(rest, query);
    skip_spaces(rest);
    if (!consume(rest, "+")) return query;
    skip_spaces(rest);
    if (rest.empty() || !contains(kQuotes, rest.front())) return {query.sql, false};
  }
}

bool begins_select(std::string_view text) {
  text = text.substr(0, 200);
  skip_spaces(text);
  const std::size_t end = text.find_first_of(" \n\r\t");
  return end != std::string_view::npos &&
         is_one_of(to_lower(text.substr(0, end)), {"select", "with"});
}

// "Select a region" is a label.
bool reads_as_sql(const std::string& text) {
  if (text.starts_with("Select ") && text.find_first_of("(*=_") == std::string::npos) return false;
  std::string lower = to_lower(text);
  std::ranges::replace_if(lower, is_space, ' ');
  return lower.find("select ") != std::string::npos &&
         (lower.find(" from ") != std::string::npos || trim(text).starts_with("SELECT"));
}

// The metric named in a call such as callMcpTool("metric", {name: "revenue"}).
std::string metric_after(std::string_view rest) {
  rest = rest.substr(0, 200);
  const std::size_t key = rest.find("name");
  const std::size_t colon = key == std::string_view::npos ? key : rest.find(':', key);
  if (colon == std::string_view::npos || !trim(rest).starts_with(',')) return {};
  rest.remove_prefix(colon + 1);
  skip_spaces(rest);
  Literals::Query name;
  if (!rest.empty() && contains(kQuotes, rest.front())) read_string(rest, name);
  return name.is_whole ? name.sql : "";
}

}  // namespace

void Literals::scan(std::string_view source) {
  for (std::size_t at = source.find_first_of(kQuotes);
       at != std::string_view::npos && queries.size() < kMaxQueries;
       at = source.find_first_of(kQuotes)) {
    if (source.substr(0, at).ends_with("metric") && metrics.size() < kMaxQueries) {
      if (std::string name = metric_after(source.substr(at + 1));
          !name.empty() && !contains(metrics, name))
        metrics.push_back(std::move(name));
    }
    source.remove_prefix(at);
    if (!begins_select(source.substr(1))) {
      source.remove_prefix(1);
      continue;
    }
    Query query = read_query(source);
    query.sql = trim(query.sql);
    if (reads_as_sql(query.sql) && std::ranges::count(queries, query.sql, &Query::sql) == 0)
      queries.push_back(std::move(query));
  }
}

}  // namespace assay::dashboards
