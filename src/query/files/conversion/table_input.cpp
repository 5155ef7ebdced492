#include "query/files/conversion/table_input.h"

#include <fmt/core.h>

#include <atomic>
#include <cerrno>
#include <map>
#include <thread>

#include "base/binary.h"
#include "base/ordered_jobs.h"
#include "base/text.h"

namespace assay::files {
namespace {

using InputState = InputFile::State;

void for_each_index(std::size_t count, std::size_t threads,
                    const std::function<void(std::size_t)>& visit) {
  std::size_t taken = 0;
  OrderedJobs<std::size_t>::run(
      std::min(threads, count),
      {.take = [&](std::size_t& index) { return (index = taken++) < count; },
       .work = visit,
       .finish = [](std::size_t) {}});
}

std::string identity_of(const DataFile& file) {
  std::string text = fmt::format("{}\n{}\n{}\n{}", file.path.string(), file.member_name,
                                 file.name.text(), canonical_text(file.options));
  for (const auto& value : file.partition_values) text += value ? "/=" + *value : "/";
  return checksum(text);
}

TableOptions exceptions_of(const TableOptions& member, const TableOptions& table) {
  TableOptions exceptions;
  if (member.date_order != table.date_order) exceptions.date_order = member.date_order;
  if (member.decimal_mark != table.decimal_mark) exceptions.decimal_mark = member.decimal_mark;
  if (member.time_zone != table.time_zone) exceptions.time_zone = member.time_zone;
  if (member.null_values != table.null_values) exceptions.null_values = member.null_values;
  return exceptions;
}

// The same types, made from texts that are written another way.
Schema with_exceptions(Schema schema, const TableOptions& exceptions) {
  for (Field& column : schema) {
    if (column.shape != Field::Shape::kScalar) continue;
    ColumnPlan& plan = column.plan;
    plan.order = exceptions.date_order.value_or(plan.order);
    plan.mark = exceptions.decimal_mark.value_or(plan.mark);
    if (!plan.zone.empty() && !exceptions.time_zone.empty()) plan.zone = exceptions.time_zone;
    if (exceptions.null_values) plan.null_texts = exceptions.null_values;
  }
  return schema;
}

// Whether rows that were read under the copy's layout read the same under `layout`.
bool reads_alike(const FileCopy& copy, const TableLayout& layout, const std::string& row_rules) {
  return copy.separator == layout.separator && copy.header == layout.header &&
         copy.has_backslash_escapes == layout.has_backslash_escapes &&
         (layout.is_complete || (!copy.is_complete && copy.row_rules == row_rules));
}

void forget_pieces(FileCopy& copy) {
  copy.pieces.clear();
  copy.profile.clear();
  copy.closed_profile.clear();
}

void take_layout(FileCopy& copy, const TableLayout& layout) {
  std::string row_rules = fmt::format("{} {}", layout.are_escapes_settled, layout.first_column);
  for (const std::size_t column : layout.subgroup_columns) row_rules += fmt::format(" {}", column);
  for (const ColumnShape& shape : layout.shapes)
    row_rules +=
        static_cast<char>((shape.is_usually_filled ? 'A' : 'a') + static_cast<int>(shape.look));
  if (!reads_alike(copy, layout, row_rules)) forget_pieces(copy);
  copy.separator = layout.separator;
  copy.has_backslash_escapes = layout.has_backslash_escapes;
  copy.is_complete = layout.is_complete;
  copy.row_rules = row_rules;
  copy.header = layout.header;
  copy.table_count = layout.table_count;
  copy.warnings = layout.warnings;
  copy.notes = layout.notes;
}

// Every byte is compared, since an edit in the middle can come with growth at the end.
bool starts_with_its_pieces(const InputFile& file, std::size_t threads,
                            const CallContext& context) {
  const std::vector<Piece>& pieces = file.copy.pieces;
  const DataFile& text = file.text.value().file;
  // Only plain text can be read from its middle.
  const std::size_t stripes =
      text.gzipped || !text.options.encoding.empty() ? 1 : std::min(threads, pieces.size());
  std::atomic<bool> is_same = true;
  for_each_index(stripes, stripes, [&](std::size_t stripe) {
    std::size_t next = pieces.size() * stripe / stripes;
    ChunkReader reader = file.reader_after(next, context);
    for (TextChunk chunk; is_same && next < pieces.size() * (stripe + 1) / stripes; ++next) {
      reader.retake(chunk, pieces[next].bytes, pieces[next].next_line);
      if (checksum_of(chunk) != pieces[next].checksum) is_same = false;
    }
  });
  return is_same;
}

// Leaves the pieces that reading can go on after.
void drop_open_piece(FileCopy& copy, std::size_t chunk_bytes) {
  if (!copy.pieces.empty() && !copy.pieces.back().is_closed) {
    copy.pieces.pop_back();
    copy.profile = std::exchange(copy.closed_profile, {});
  }
  // Each append adds a piece, and each piece slows the engine a little.
  constexpr std::ptrdiff_t kMostSmallPieces = 1000;
  const auto is_small = [&](const Piece& piece) { return piece.bytes < chunk_bytes / 16; };
  if (std::ranges::count_if(copy.pieces, is_small) > kMostSmallPieces) forget_pieces(copy);
}

// `renamed` has the table's name for each of the header's given names.
std::vector<std::string> keys_of(std::span<const std::string> header, bool is_json,
                                 const std::map<std::string, std::string>& renamed) {
  std::vector<std::string> keys;
  ColumnNamer namer;
  for (const std::string& written : header) {
    const std::string name = is_json ? written : namer.next(written);
    const auto found = renamed.find(name);
    keys.push_back(found == renamed.end() ? name : found->second);
  }
  return keys;
}

}  // namespace

ChunkReader InputFile::reader_after(std::size_t pieces, const CallContext& context) const {
  std::uint64_t bytes = 0;
  for (const Piece& piece : std::span(copy.pieces).first(pieces)) bytes += piece.bytes;
  const std::uint64_t line = pieces == 0 ? 1 : copy.pieces[pieces - 1].next_line;
  return {text.value().file, ranges_after(text.value().layout.data, bytes, line), context};
}

Block InputFile::convert(TextChunk& chunk, ArrayEdges edges, const Schema& schema,
                         FieldProfile* profile) const {
  if (is_json(source->format)) return convert_json(text.value(), chunk, edges, schema, profile);
  if (exceptions == TableOptions()) return convert_delimited(text.value(), chunk, schema, profile);
  const Schema own = with_exceptions(schema, exceptions);
  Block block = convert_delimited(text.value(), chunk, own, profile);
  if (profile != nullptr) {
    for (const auto& column : profile->children()) column->values.settle(exceptions);
  }
  return block;
}

void InputFile::blame(const std::function<void()>& action) const {
  try {
    action();
  } catch (const Error& error) {
    if (source->member_name.empty() || error.code() == ErrorCode::kCancelled) throw;
    throw Error(error.code(), fmt::format("in {}, {}", source->label, error.what()), error.hint());
  }
}

std::string checksum_of(const TextChunk& chunk) {
  Checksum sum;
  sum.add(chunk.text);
  std::string marks;
  for (const TextChunk::Mark& mark : chunk.marks) append_fixed(marks, mark);
  sum.add(marks);
  return sum.text();
}

TableInput::TableInput(const DataFile& source_table, fs::path stem, const ConversionSettings& given,
                       const CallContext& call)
    : table(source_table), settings(given), context(call), stem_(std::move(stem)) {
  // What opening a file costs, and unpacking one, in bytes of plain text.
  constexpr std::uint64_t kFileCost = 8192;
  constexpr std::uint64_t kPackedCost = 8;
  for (const DataFile& source :
       table.is_combined() ? std::span(table.members) : std::span(&table, 1)) {
    InputFile& file = files.emplace_back(
        InputFile{.source = &source, .options = overlaid(table.options, source.options)});
    file.exceptions = exceptions_of(file.options, table.options);
    const auto stamp = stamp_of(source.path);
    if (!stamp) {
      file.blame([cause = std::generic_category().message(errno)] { throw unreadable(cause); });
      continue;
    }
    wait_until_settled(*stamp);
    file.copy.identity = identity_of(source);
    file.copy.stamp =
        fmt::format("{} {} {} {} {}", stamp->inode.device, stamp->inode.number, stamp->size,
                    stamp->changed_nanoseconds, settings.growing.contains(source.path));
    const bool is_packed = source.gzipped || is_workbook(source.format);
    bytes += (static_cast<std::uint64_t>(stamp->size) * (is_packed ? kPackedCost : 1)) + kFileCost;
    if (is_workbook(source.format)) bytes += settings.least_kept_bytes;
  }
}

TableInput::~TableInput() {
  std::error_code ignored;
  for (const fs::path& path : temporaries_) fs::remove(path, ignored);
}

std::string TableInput::stamp() const {
  Checksum sum;
  for (const InputFile& file : files) sum.add(file.copy.identity + file.copy.stamp);
  for (const PartitionColumn& column : table.partition_columns)
    sum.add(column.name + '/' + column.type);
  return sum.text();
}

void TableInput::adopt(CopyManifest earlier) {
  // Whether a file needs habits of its own depends on all the others.
  if (std::ranges::any_of(earlier.files, &FileCopy::has_own_habits)) return;
  const auto schema = std::make_shared<const Schema>(std::move(earlier.schema));
  std::map<std::string, FileCopy*> by_identity;
  for (FileCopy& copy : earlier.files) by_identity.emplace(copy.identity, &copy);
  for (InputFile& file : files) {
    const auto found = by_identity.extract(file.copy.identity);
    if (!found) continue;
    if (std::exchange(found.mapped()->stamp, file.copy.stamp) == file.copy.stamp)
      file.state = InputState::kRead;
    file.copy = std::move(*found.mapped());
    for (Piece& piece : file.copy.pieces) piece.schema = schema;
  }
}

void TableInput::open(InputFile& file, Reach reach) {
  const DataFile& source = *file.source;
  // The keys at the head of JSON serve only to match it with other files.
  if (is_json(source.format)) reach = table.is_combined() ? Reach::kHead : Reach::kWholeFile;
  if (is_workbook(source.format)) {
    // A sheet is unpacked only once.
    file.text = FileText::of_sheet(source, Reach::kWholeFile, temporary(), context);
  } else if (settings.growing.contains(source.path)) {
    file.text = FileText::of_whole_lines(source, reach, temporary(), context);
  } else {
    file.text = FileText{source, locate_table(source, reach, context)};
  }
  file.text->keys = file.copy.keys;
}

std::optional<CombinedColumns> TableInput::open_unread() {
  for_each_file([this](InputFile& file) {
    if (file.state == InputState::kRead) return;
    // The pieces of a complete layout hold only under another complete one.
    const bool is_scanned = file.state == InputState::kRefuted || file.copy.is_complete;
    open(file, is_scanned ? Reach::kWholeFile : Reach::kHead);
    take_layout(file.copy, file.text->layout);
    drop_open_piece(file.copy, settings.chunk_bytes);
    if (!file.copy.pieces.empty() &&
        !starts_with_its_pieces(file, std::max<std::size_t>(threads() / files.size(), 1), context))
      forget_pieces(file.copy);
    file.state = InputState::kOpened;
  });
  return match_columns();
}

std::optional<CombinedColumns> TableInput::match_columns() {
  const bool has_json = is_json(table.format);
  std::vector<std::vector<std::string>> names;
  std::optional<CombinedColumns> combined;
  if (table.is_combined()) {
    for (const InputFile& file : files) names.push_back(given_names(file.copy.header, has_json));
    combined = combine_columns(table, names);
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::map<std::string, std::string> renamed;
    for (std::size_t column = 0; combined && column < names[i].size(); ++column) {
      const std::string& name = combined->names[combined->places[i][column]];
      if (name != names[i][column]) renamed.emplace(names[i][column], name);
    }
    InputFile& file = files[i];
    std::vector<std::string> keys = keys_of(file.copy.header, has_json, renamed);
    if (keys == file.copy.keys) continue;
    forget_pieces(file.copy);
    file.copy.keys = std::move(keys);
    if (!file.text)
      file.blame([&] { open(file, file.copy.is_complete ? Reach::kWholeFile : Reach::kHead); });
    file.text.value().keys = file.copy.keys;
    file.state = InputState::kOpened;
  }
  return combined;
}

void TableInput::read_again(InputFile& file, const TableOptions& habits) {
  file.options = overlaid(file.options, habits);
  file.exceptions = overlaid(file.exceptions, habits);
  file.copy.has_own_habits = true;
  forget_pieces(file.copy);
  file.state = InputState::kChanged;
}

void TableInput::for_each_file(const std::function<void(InputFile&)>& visit) {
  for_each_index(files.size(), threads(),
                 [&](std::size_t index) { files[index].blame([&] { visit(files[index]); }); });
}

std::size_t TableInput::threads() const {
  constexpr std::size_t kMostThreads = 16;
  // One more than the cores, since one is often waiting for its turn.
  const std::size_t usable =
      std::min<std::size_t>(std::thread::hardware_concurrency() + 1, kMostThreads);
  return std::clamp<std::size_t>(bytes / settings.chunk_bytes, 1, usable);
}

fs::path TableInput::temporary() {
  const std::scoped_lock lock(mutex_);
  return temporaries_.emplace_back(fmt::format("{}.{}", stem_.string(), temporaries_.size()));
}

void TableInput::remove_later(fs::path path) {
  const std::scoped_lock lock(mutex_);
  temporaries_.push_back(std::move(path));
}

}  // namespace assay::files
