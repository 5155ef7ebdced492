#include "query/files/text/dialect_finder.h"

#include <algorithm>

#include "base/file_input.h"
#include "base/text.h"
#include "query/files/text/backslash_escapes.h"
#include "query/files/text/record_window.h"
#include "query/files/text/table_head.h"

namespace assay::files {
namespace {

constexpr std::size_t kStartBytes = std::size_t{64} << 10U;

// The file's first records, as one separator splits them.
class SeparatorSample {
 public:
  SeparatorSample(const DataFile& file, CsvDialect dialect, const CallContext& context)
      : window_(file, dialect, context), records_(window_.ahead(kHeadRecords)) {
    if (!records_.empty()) head_ = find_head(records_);
    if (!records_.empty()) header_ = std::max(head_.size(), head_.titles + 1) - 1;
  }

  // How many lines in a row this separator splits as it does the header.
  std::size_t fit() const {
    if (records_.empty() || records_[header_].fields.size() < 2) return 0;
    if (head_.titles == 0) return longest_run();
    // One column of "1,5" under a name is not two columns under a title.
    if (head_.header_rows == 0 && records_[head_.titles - 1].fields.size() == 1 &&
        !is_comment(records_[head_.titles - 1]))
      return 0;
    // Nor do a few values with a comma in them make two columns of a list.
    const Records table = records_.subspan(header_);
    const auto unsplit = std::ranges::count_if(
        table, [](const CsvRecord& record) { return record.fields.size() == 1; });
    const auto alike = std::ranges::count_if(
        table, [this](const CsvRecord& record) { return is_like_header(record); });
    const bool is_surely_table = table.size() > 1 && names_values(table[0], table[1]);
    return !is_surely_table && (alike < 2 || unsplit >= alike) ? 0 : longest_run();
  }

  // Whether a name stands over lists such as "red;blue", and not a title over a table of text.
  bool is_column_of_lists() const {
    if (head_.titles != 1 || !head_.are_titles_doubtful || records_[0].fields.size() > 1)
      return false;
    if (is_lower_case_word(records_[0].fields.front())) return true;
    const CsvRecord& header = records_[header_];
    return std::ranges::any_of(records_.subspan(header_ + 1), [&](const CsvRecord& record) {
      return record.fields != header.fields &&
             (share_a_name(header.fields, record) || record.reach() > header.fields.size());
    });
  }

  // Passes on the refusal of too many columns, which no other separator makes right.
  void check_width() const {
    try {
      if (window_.failure()) std::rethrow_exception(window_.failure());
    } catch (const TooManyColumns&) {
      throw;
    } catch (const Error&) {
      return;
    }
  }

 private:
  bool is_like_header(const CsvRecord& record) const {
    const CsvRecord& header = records_[header_];
    return record.fields.size() > 1 && record.reach() <= header.fields.size() &&
           record.fields.size() >= header.reach();
  }

  // Unbroken, so that commas in titles do not add to the decimal commas below. In lines, because a
  // wrong separator makes a record of each line of a quoted text.
  std::size_t longest_run() const {
    std::size_t longest = 0;
    std::size_t run = 0;
    for (const CsvRecord& record : records_) {
      if (record.fields.size() == 1) run = 0;
      if (is_like_header(record)) run += record.last_line - record.line + 1;
      longest = std::max(longest, run);
    }
    return longest;
  }

  RecordWindow window_;
  Records records_;
  TableHead head_;
  std::size_t header_ = 0;
};

FoundDialect dialect_with(char separator, std::string_view start) {
  if (start.find('\\') == std::string_view::npos) return {{separator}};
  EscapeFinder finder(separator);
  finder.read(start);
  if (start.size() < kStartBytes) finder.finish();
  return {{separator, finder.has_escapes()}, finder.is_settled()};
}

// The separator that a first line such as "sep=;" names.
std::optional<char> declared_separator(std::string_view start) {
  std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  if (consume(line, "\"") && line.ends_with('"')) line.remove_suffix(1);
  if (line.size() != 5 || !equals_ignoring_case(line.substr(0, 4), "sep=")) return std::nullopt;
  return line.back();
}

// The usual file, whose first line holds the only one of the separators that there is.
std::optional<char> sole_separator(std::string_view start, std::string_view separators) {
  std::string present;
  for (const char separator : separators) {
    if (start.find(separator) != std::string_view::npos) present += separator;
  }
  const std::string_view line = start.substr(0, start.find_first_of("\r\n\""));
  if (present.size() != 1 || !contains(line, present.front())) return std::nullopt;
  return present.front();
}

}  // namespace

FoundDialect find_dialect(const DataFile& file, const CallContext& context) {
  // On a tie the earlier wins, since commas turn up inside values more often than the others.
  constexpr std::string_view kSeparators = "\t;|,";
  // This is how write_sheet_text() writes.
  if (is_workbook(file.format)) return {{',', true}, true};
  std::string start(kStartBytes, '\0');
  start.resize(
      FileInput(file.path, context, file.options.encoding).read(start.data(), kStartBytes));
  for (const auto& named :
       {file.options.separator, declared_separator(start), sole_separator(start, kSeparators)}) {
    if (named) return dialect_with(*named, start);
  }
  FoundDialect best = dialect_with(kNoSeparator, start);
  std::size_t best_fit = 0;
  for (const char separator : kSeparators) {
    if (start.size() < kStartBytes && start.find(separator) == std::string::npos) continue;
    const FoundDialect found = dialect_with(separator, start);
    const SeparatorSample sample(file, found.dialect, context);
    const std::size_t fit = sample.fit();
    if (fit == 0 && best_fit == 0 &&
        std::ranges::count(start, separator) > std::ranges::count(start, '\n'))
      sample.check_width();
    if (fit <= best_fit) continue;
    if (sample.is_column_of_lists()) {
      if (best_fit == 0) best.rejected_separator = separator;
      continue;
    }
    best = found;
    best_fit = fit;
  }
  return best;
}

bool has_backslash_escapes(const DataFile& file, char separator, const CallContext& context) {
  FileInput input(file.path, context, file.options.encoding);
  EscapeFinder finder(separator);
  std::string chunk(kStartBytes, '\0');
  while (const std::size_t size = input.read(chunk.data(), chunk.size()))
    finder.read({chunk.data(), size});
  finder.finish();
  return finder.has_escapes();
}

}  // namespace assay::files
