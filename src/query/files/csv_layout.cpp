#include "query/files/csv_layout.h"

#include <map>
#include <span>

#include "base/text.h"
#include "query/files/csv_reader.h"
#include "query/files/date_spelling.h"
#include "query/files/number_spelling.h"

namespace assay::files {
namespace {

constexpr std::size_t kSampleRecords = 200;
constexpr std::size_t kSampleBytes = std::size_t{4} << 20U;
constexpr std::size_t kMaxPreambleRecords = 30;

enum class Look : std::uint8_t { kEmpty, kText, kYear, kNumber, kDate };

Look look_of(std::string_view text) {
  if (text.empty()) return Look::kEmpty;
  // Columns are often named 2023, 2024, ...
  if (const auto year = parse_number<int>(text); year >= 1900 && year <= 2100) return Look::kYear;
  if (has_date_shape(text)) return Look::kDate;
  const bool is_number = read_number(text, DecimalMark::kPoint) ||
                         read_number(text, DecimalMark::kComma) ||
                         std::ranges::all_of(text, is_digit);
  return is_number ? Look::kNumber : Look::kText;
}

// The file's first records, as one separator splits them.
class Sample {
 public:
  Sample(const DataFile& file, char separator, const CallContext& context) : separator_(separator) {
    CsvReader reader(file.path, separator, context);
    std::size_t bytes = 0;
    try {
      for (CsvRecord record;
           records_.size() < kSampleRecords && bytes < kSampleBytes && reader.next(record);) {
        for (const std::string& field : record.fields) bytes += field.size();
        records_.push_back(record);
      }
    } catch (const Error&) {
      // Another separator may read on. If this one wins, the full pass meets the fault again.
      failure_ = std::current_exception();
    }
    find_header();
  }

  // How many lines in a row this separator splits as it does the header.
  std::size_t fit() const {
    if (records_.empty()) return 0;
    const std::size_t width = records_[header_].fields.size();
    // One column of "1,5" under a name is not two columns under a title.
    if (width < 2 || (header_ > 0 && records_[0].fields.size() == 1 && is_data(header_))) return 0;
    // Nor do a few values with a comma in them make two columns of a list.
    const auto unsplit =
        std::ranges::count_if(std::span(records_).subspan(header_),
                              [](const CsvRecord& record) { return record.fields.size() == 1; });
    const auto alike = std::ranges::count_if(
        records_, [this](const CsvRecord& record) { return is_like_header(record); });
    return header_ > 0 && (alike < 2 || unsplit >= alike) ? 0 : longest_run();
  }

  // The separator that a first line of "sep=;" names.
  std::optional<char> declared_separator() const {
    if (records_.empty()) return std::nullopt;
    const std::string line = join(records_.front().fields, std::string(1, separator_));
    if (line.size() != 5 || !to_lower(line).starts_with("sep=")) return std::nullopt;
    return line.back();
  }

  CsvLayout layout() const {
    if (records_.empty() && failure_) std::rethrow_exception(failure_);
    if (records_.empty()) throw unreadable("it is empty");
    const CsvRecord& first = records_[header_];
    CsvLayout layout{
        .separator = separator_, .header = first.fields, .has_header = !is_data(header_)};
    layout.first_data_line = first.line + (layout.has_header ? 1 : 0);
    if (!layout.has_header) layout.header.assign(first.fields.size(), "");
    for (const CsvRecord& record : std::span(records_).first(header_)) {
      layout.preamble.push_back(join(std::span(record.fields).first(record.reach()), " "));
    }
    layout.is_doubtful = has_wide_preamble_ || (header_ > 0 && !is_typed_below(header_));
    return layout;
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

  // A column named 2024 holds amounts; one that holds only years has lost its name.
  bool has_only_years_below(std::size_t index, std::size_t column) const {
    const auto below = std::span(records_).subspan(index + 1);
    return !below.empty() && std::ranges::all_of(below, [&](const CsvRecord& record) {
      return column < record.fields.size() && look_of(record.fields[column]) == Look::kYear;
    });
  }

  // Whether the record holds numbers or dates where the next one does, and names over none.
  bool is_data(std::size_t index) const {
    const std::vector<std::string>& fields = records_[index].fields;
    const std::vector<std::string>& below =
        records_[std::min(index + 1, records_.size() - 1)].fields;
    bool has_value = false;
    for (std::size_t i = 0; i < std::min(fields.size(), below.size()); ++i) {
      const Look look = look_of(fields[i]);
      const Look under = look_of(below[i]);
      if (look == Look::kText && under > Look::kText && !is_missing_marker(fields[i])) return false;
      has_value = has_value || (look > Look::kYear && look == under) ||
                  (look == Look::kNumber && under == Look::kYear) ||
                  (look == Look::kYear && has_only_years_below(index, i));
    }
    return has_value;
  }

  bool is_typed_below(std::size_t index) const {
    return index + 1 < records_.size() &&
           std::ranges::any_of(records_[index + 1].fields, [](const std::string& field) {
             return look_of(field) > Look::kText;
           });
  }

  // The header is the first record about as full as the table. Titles, export details and rows
  // of group names are much emptier.
  void find_header() {
    std::map<std::size_t, std::size_t> counts;
    for (const CsvRecord& record : records_) ++counts[record.fields.size()];
    std::size_t usual = 0;
    for (const auto& [size, count] : counts) {
      if (usual < 2 || count >= counts.at(usual)) usual = size;
    }
    std::size_t width = 0;
    for (const CsvRecord& record : records_) {
      if (record.fields.size() == usual) width = std::max(width, record.reach());
    }
    const std::size_t limit = std::min(records_.size(), kMaxPreambleRecords);
    while (header_ < limit && is_sparse(records_[header_], width)) ++header_;
    if (const std::size_t end = end_of_wide_preamble(); end > header_) {
      header_ = end;
      has_wide_preamble_ = true;
    }
    // With data next, the sparse record above it was the header after all.
    const bool has_own_header = header_ < limit && !is_data(header_);
    if (header_ == limit) header_ = 0;
    if (!has_own_header && header_ > 0 && records_[header_ - 1].fields.size() > 1) --header_;
  }

  // Comments and "name,value" lines can be as wide as the table. What shows them is the header
  // after them: all text, over numbers or dates, and after a comment or a blank line.
  std::size_t end_of_wide_preamble() const {
    constexpr std::size_t kLongestPreamble = 6;
    for (std::size_t index = 1; index + 1 < records_.size() && index <= kLongestPreamble; ++index) {
      const CsvRecord& above = records_[index - 1];
      const std::vector<std::string>& fields = records_[index].fields;
      // A row like those below is data, and the header over it is only repeated.
      const bool follows_gap =
          index > 1 && records_[index].line > above.last_line + 1 && fields != records_[0].fields &&
          !std::ranges::equal(above.fields, records_[index + 1].fields, {}, look_of, look_of);
      const bool follows_comments = std::ranges::all_of(
          std::span(records_).first(index),
          [](const CsvRecord& record) { return record.fields.front().starts_with("# "); });
      const bool is_all_text = std::ranges::all_of(fields, [](const std::string& field) {
        return look_of(field) == Look::kText && !is_missing_marker(field);
      });
      if ((follows_gap || follows_comments) && is_all_text && fields.size() > 1 &&
          is_typed_below(index))
        return index;
    }
    return 0;
  }

  static bool is_sparse(const CsvRecord& record, std::size_t width) {
    // A data frame's index column has no name.
    const std::size_t filled = record.filled() + (record.fields.front().empty() ? 1 : 0);
    return filled < width && filled <= std::max<std::size_t>(2, width / 2);
  }

  char separator_;
  std::vector<CsvRecord> records_;
  std::size_t header_ = 0;
  bool has_wide_preamble_ = false;
  std::exception_ptr failure_;
};

}  // namespace

CsvLayout detect_layout(const DataFile& file, const CallContext& context) {
  Sample best(file, kNoSeparator, context);
  if (const auto declared = best.declared_separator())
    return Sample(file, *declared, context).layout();
  // On a tie the earlier wins, since commas turn up inside values more often than the others.
  for (const char separator : {'\t', ';', '|', ','}) {
    Sample sample(file, separator, context);
    if (sample.fit() > best.fit()) best = std::move(sample);
  }
  return best.layout();
}

}  // namespace assay::files
