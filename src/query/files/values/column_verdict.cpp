#include "query/files/values/column_verdict.h"

#include <fmt/core.h>

#include "base/file_input.h"
#include "base/text.h"

namespace assay::files {
namespace {

void add_sentence(std::string& text, const std::string& sentence) {
  text += (text.empty() ? "" : " It ") + sentence;
}

}  // namespace

ColumnVerdict ColumnVerdict::stays_text(const std::string& reason) {
  return {.warning = "stays text: " + reason + "."};
}

void ColumnVerdict::warn(const std::string& sentence) {
  add_sentence(warning, sentence);
}

void ColumnVerdict::explain(const std::string& sentence) {
  add_sentence(note, sentence);
}

void Tally::keep(std::string_view value, std::uint64_t where) {
  text = as_shown(abbreviate(value, 40));
  place = where;
}

void Tally::merge(const Tally& later, std::uint64_t place_offset) {
  if (count == 0 && later) {
    text = later.text;
    place = later.place + place_offset;
  }
  count += later.count;
}

std::string ColumnCase::first_of(const Tally& values) const {
  return fmt::format("'{}' ({})", values.text, context.name_place(values.place));
}

ColumnVerdict ColumnCase::misfit(const Tally& values, std::string_view what) const {
  const std::string to_null = call({.null_values = {{values.text}}});
  if (options.type) {
    throw unreadable(fmt::format(
        "{} does not fit the type {} that the option types gives column {}; correct the value, "
        "choose another type, or list the value in null_values",
        first_of(values), options.type_name, abbreviate(options.name)));
  }
  // Digits other than those of 99/99/9999 are a value, which NULL would erase.
  if (values.text.find_first_of("12345678") != std::string::npos)
    return ColumnVerdict::stays_text(
        fmt::format("{} cannot be read as {}", first_of(values), what));
  return ColumnVerdict::stays_text(
      fmt::format("{} cannot be read as {}. If it means that there is no value, call {}",
                  first_of(values), what, to_null));
}

}  // namespace assay::files
