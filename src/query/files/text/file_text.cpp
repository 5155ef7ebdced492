#include "query/files/text/file_text.h"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "base/text.h"
#include "query/files/table_copy.h"
#include "query/files/text/cover_sheet.h"
#include "query/files/text/json_reader.h"
#include "query/files/workbook.h"

namespace assay::files {
namespace {

constexpr std::size_t kHeadBytes = std::size_t{32} << 10U;

std::vector<std::string> first_keys(const DataFile& file, const CallContext& context) {
  std::vector<std::string> keys;
  std::set<std::string, std::less<>> seen;
  JsonCutter cutter{.splits_arrays = file.format == Format::kJson};
  ChunkReader reader(file, {ByteRange()}, context);
  TextChunk chunk;
  bool has_text = false;
  const auto cut = [&](std::string_view text) { return cutter.whole_records(text); };
  for (bool was_in_array = false; keys.empty() && reader.next(chunk, kHeadBytes, cut);
       was_in_array = cutter.is_in_array) {
    has_text = has_text || !trim(chunk.text).empty();
    const ArrayEdges edges{was_in_array, chunk.is_closed && cutter.is_in_array};
    read_json_records(file, chunk, edges, [&](const JsonNode& record) {
      for (const JsonNode* member = record.first_child(); member != record.next();
           member = member->next()) {
        if (!seen.contains(member->key)) seen.insert(keys.emplace_back(member->key));
      }
    });
  }
  if (!has_text && !file.may_be_empty) throw unreadable("it is empty");
  return keys;
}

}  // namespace

TableLayout locate_table(const DataFile& file, Reach reach, const CallContext& context) {
  if (is_json(file.format)) {
    return {
        .separator = 0,
        .header = reach == Reach::kHead ? first_keys(file, context) : std::vector<std::string>(),
        .data = {ByteRange()},
        .is_complete = true};
  }
  return (reach == Reach::kHead ? sample_layout : scan_layout)(file, context);
}

std::vector<std::string> given_names(std::span<const std::string> header, bool is_json) {
  if (is_json) return {header.begin(), header.end()};
  const auto is_blank = [](const std::string& written) { return trim(written).empty(); };
  const bool has_names = !std::ranges::all_of(header, is_blank);
  std::vector<std::string> names;
  ColumnNamer namer;
  for (const std::string& written : header) {
    std::string name = namer.next(written);
    // A separator at the end of each line makes no column that other files must have too.
    if (!has_names || !is_blank(written)) names.push_back(std::move(name));
  }
  return names;
}

FileText FileText::of_sheet(const DataFile& workbook, Reach reach, const fs::path& temporary,
                            const CallContext& context) {
  const SheetText sheet = write_sheet_text(workbook, temporary, context);
  refuse_cover_sheet(workbook, sheet.file, context);
  FileText text{sheet.file, locate_table(sheet.file, reach, context)};
  TableLayout& layout = text.layout;
  layout.warnings.insert(layout.warnings.begin(), sheet.warnings.begin(), sheet.warnings.end());
  layout.notes.insert(layout.notes.begin(), sheet.notes.begin(), sheet.notes.end());
  return text;
}

// A log that is being added to never stands still, and its last line may end within a value.
FileText FileText::of_whole_lines(DataFile file, Reach reach, const fs::path& temporary,
                                  const CallContext& context) {
  const Descriptor output = open_file(temporary, O_WRONLY | O_CREAT | O_EXCL);
  FileInput input(file.path, context, std::exchange(file.options.encoding, {}));
  std::string chunk(kHeadBytes * 32, 0);
  std::size_t whole = 0;
  for (std::size_t size = 0, count = chunk.size(); count == chunk.size(); size += count) {
    count = input.read(chunk.data(), chunk.size());
    const std::string_view read(chunk.data(), count);
    write_all(output.get(), read, temporary.string());
    if (const std::size_t end = read.find_last_of("\r\n"); end != std::string_view::npos)
      whole = size + end + 1;
  }
  if (ftruncate(output.get(), static_cast<off_t>(whole)) != 0)
    throw system_failure("cut " + temporary.string());
  file.path = temporary;
  FileText text{file, locate_table(file, reach, context)};
  text.layout.warnings.emplace_back("It was growing, so it was read up to its last whole line.");
  return text;
}

std::vector<std::string> column_names(const DataFile& file, const CallContext& context) {
  return given_names(locate_table(file, Reach::kHead, context).header, is_json(file.format));
}

}  // namespace assay::files
