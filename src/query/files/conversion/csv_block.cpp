#include "base/text.h"
#include "query/files/conversion/block.h"
#include "query/files/text/csv_splitter.h"

namespace assay::files {
namespace {

class DelimitedConverter {
 public:
  DelimitedConverter(const FileText& text, const Schema& schema, FieldProfile* profile)
      : text_(text),
        builder_(schema),
        checks_rows_(profile != nullptr && !text.layout.is_complete) {
    for (const std::string& key : text.keys)
      targets_.push_back(
          {builder_.find(key), profile == nullptr ? nullptr : &profile->child(key)->values});
  }

  Block convert(const TextChunk& chunk) && {
    CsvSplitter splitter(text_.file, text_.layout.dialect());
    for (std::size_t i = 0; i < chunk.marks.size(); ++i) {
      const std::size_t begin = chunk.marks[i].offset;
      const std::size_t end =
          i + 1 < chunk.marks.size() ? chunk.marks[i + 1].offset : chunk.text.size();
      splitter.start(std::string_view(chunk.text).substr(begin, end - begin), chunk.marks[i].line);
      while (splitter.next()) {
        const bool follows_gap = std::exchange(block_.ends_with_gap, !splitter.has_value());
        if (!splitter.has_value()) continue;
        if (checks_rows_ && !check(splitter, follows_gap)) return std::move(block_);
        add_row(splitter.fields(), splitter.line());
      }
    }
    for (const Target& target : targets_) {
      if (target.rows == 0 || target.column == nullptr) continue;
      target.column->add_null(0, block_.rows - target.rows);
      builder_.mark_given(*target.column);
    }
    std::move(builder_).finish(block_, text_.file);
    return std::move(block_);
  }

 private:
  struct Target {
    ColumnBuffer* column;
    ColumnProfile* profile;
    std::uint64_t rows = 0;  // Up to its last value.
  };

  bool check(const CsvSplitter& record, bool follows_gap) {
    const TableLayout& layout = text_.layout;
    // Only the chunk before knows whether the first row follows a gap.
    if (block_.rows == 0)
      block_.is_plain_after_gap =
          layout.is_plain(record.fields(), record.text(), record.spans_lines(), true);
    block_.is_plain =
        layout.is_plain(record.fields(), record.text(), record.spans_lines(), follows_gap);
    return block_.is_plain;
  }

  void add_row(std::span<const std::string_view> fields, std::uint64_t line) {
    const std::size_t count = std::min(fields.size(), targets_.size());
    const std::uint64_t row = block_.rows++;
    for (std::size_t i = 0; i < count; ++i) {
      if (fields[i].empty()) continue;
      Target& target = targets_[i];
      if (target.column == nullptr) {
        // A column of blanks alone is left out.
        if (!trim(fields[i]).empty()) block_.fits = false;
        if (target.profile != nullptr) target.profile->observe(fields[i], line);
        continue;
      }
      if (target.rows < row) target.column->add_null(0, row - target.rows);
      target.rows = row + 1;
      if (!target.column->add_text(fields[i], 0, target.profile, line)) block_.fits = false;
    }
  }

  const FileText& text_;
  BlockBuilder builder_;
  bool checks_rows_;
  std::vector<Target> targets_;  // By the header.
  Block block_;
};

}  // namespace

Block convert_delimited(const FileText& text, const TextChunk& chunk, const Schema& schema,
                        FieldProfile* profile) {
  return DelimitedConverter(text, schema, profile).convert(chunk);
}

}  // namespace assay::files
