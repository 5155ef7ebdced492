#include "features/semantic/dbt/templates.h"

#include <map>

#include "base/error.h"
#include "base/text.h"

namespace assay::semantic::dbt {
namespace {

// Each argument by its name. A list has several values, and None has none.
using Arguments = std::map<std::string, std::vector<std::string>>;

class CallReader {
 public:
  explicit CallReader(std::string_view text) : whole_(text), rest_(text) {}

  Reference read() {
    const std::string function = word();
    const std::map<std::string, std::vector<std::string>> signatures = {
        {"Dimension", {"name", "entity_path"}},
        {"TimeDimension",
         {"name", "time_granularity_name", "entity_path", "descending", "date_part_name"}},
        {"Entity", {"name", "entity_path"}},
        {"Metric", {"name", "group_by"}}};
    if (!signatures.contains(function)) throw unreadable();
    Arguments given = arguments(signatures.at(function));
    while (accept(".")) {
      const std::string method = word();
      if (!is_one_of(method, {"grain", "date_part", "descending"})) throw unreadable();
      const std::string key = method == "grain"       ? "time_granularity_name"
                              : method == "date_part" ? "date_part_name"
                                                      : method;
      given[key] = arguments({key})[key];
    }
    if (!trim(rest_).empty() || given["name"].size() != 1 || given["group_by"].size() > 1)
      throw unreadable();

    std::vector<std::string> parts = given["entity_path"];
    parts.push_back(given["name"].front());
    if (!given["date_part_name"].empty()) {
      parts.push_back("extract_" + given["date_part_name"].front());
    } else if (!given["time_granularity_name"].empty() &&
               !to_lower(parts.back())
                    .ends_with("__" + to_lower(given["time_granularity_name"].front()))) {
      parts.push_back(given["time_granularity_name"].front());
    }
    return {join(parts, "__"), function == "Metric", join(given["group_by"], ""),
            join(given["descending"], "") == "true"};
  }

 private:
  Error unreadable() const {
    return {
        ErrorCode::kInvalidArgument,
        "The template " + abbreviate(whole_, 120) +
            " cannot be read. assay knows Dimension('a__b'), TimeDimension('metric_time', 'day'), "
            "Entity('a') and Metric('m', group_by=['a']), and no other Jinja."};
  }

  bool accept(std::string_view sign) {
    rest_ = trim(rest_);
    return consume(rest_, sign);
  }

  std::string word() {
    rest_ = trim(rest_);
    std::string taken(rest_.begin(), std::ranges::find_if_not(rest_, is_word_char));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string text() {
    for (const char* quote : {"'", "\""}) {
      if (!accept(quote)) continue;
      std::string taken = word();
      if (accept(quote)) return taken;
    }
    throw unreadable();
  }

  std::vector<std::string> value() {
    const char* closer = accept("[") ? "]" : accept("(") ? ")" : nullptr;
    if (closer == nullptr) {
      const std::string constant = to_lower(word());
      if (constant == "none") return {};
      if (!is_one_of(constant, {"", "true", "false"})) throw unreadable();
      return {constant.empty() ? text() : constant};
    }
    std::vector<std::string> items;
    while (!accept(closer)) {
      items.push_back(text());
      accept(",");
    }
    return items;
  }

  Arguments arguments(const std::vector<std::string>& names) {
    if (!accept("(")) throw unreadable();
    Arguments given;
    for (std::size_t position = 0; !accept(")"); ++position) {
      const std::string_view start = rest_;
      std::string name = word();
      if (name.empty() || !accept("=")) {
        rest_ = start;
        name = position < names.size() ? names[position] : "";
      }
      if (is_one_of(name, {"time_dimension_name", "entity_name", "metric_name", "dimension_name"}))
        name = "name";
      if (name == "time_granularity") name += "_name";
      if (!contains(names, name)) throw unreadable();
      given[name] = value();
      accept(",");
    }
    return given;
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

Reference read_reference(std::string_view call) {
  return CallReader(call).read();
}

Fragment read_filter(std::string_view sql) {
  Fragment filter = Fragment::scan(sql, Fragment::Braces::kDouble);
  if (filter.empty()) throw Error(ErrorCode::kInvalidArgument, "The filter is empty.");
  for (Piece& piece : filter.pieces) {
    if (piece.kind == Piece::Kind::kText &&
        (piece.text.ends_with("{%") || piece.text.ends_with("{% ")))
      throw Error(ErrorCode::kInvalidArgument,
                  "The filter has a Jinja statement, which assay does not support.");
    if (piece.kind != Piece::Kind::kBraces) continue;
    // Jinja's "-" trims the space around a template.
    std::string_view call = piece.text;
    consume(call, "-");
    if (call.ends_with('-')) call.remove_suffix(1);
    const Reference reference = read_reference(call);
    if (!piece.detail.empty() || reference.is_metric == reference.group_by.empty()) {
      throw Error(ErrorCode::kInvalidArgument,
                  "In a filter, a template stands for one value, and Metric needs a group_by of "
                  "one entity.");
    }
    piece = {reference.is_metric ? Piece::Kind::kMetricItem : Piece::Kind::kItem,
             reference.is_metric ? reference.name : to_lower(reference.name),
             to_lower(reference.group_by)};
  }
  return filter;
}

}  // namespace assay::semantic::dbt
