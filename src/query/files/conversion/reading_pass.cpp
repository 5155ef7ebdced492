#include "query/files/conversion/reading_pass.h"

#include <atomic>

#include "base/ordered_jobs.h"
#include "base/text.h"
#include "query/files/text/csv_splitter.h"

namespace assay::files {
namespace {

// A chunk, or only the start of a file that has none left to read.
struct ReadingJob {
  std::size_t file = 0;
  bool starts_file = false;
  bool has_chunk = false;
  TextChunk chunk;
  ArrayEdges edges;
  std::exception_ptr fault;  // Of the file's text.

  std::optional<FieldProfile> earlier;  // At the start of a file, of the pieces that it has.
  std::optional<FieldProfile> profile;
  std::shared_ptr<const Schema> schema;
  Block block;
  std::string checksum;
};

class ReadingPass {
 public:
  ReadingPass(TableInput& input, const SchemaPlanner& planner, Draft& draft)
      : input_(input), planner_(planner), draft_(draft), table_(input.table.options) {}

  FieldProfile run() && {
    OrderedJobs<ReadingJob>::run(input_.threads(),
                                 {.take = [this](ReadingJob& job) { return take(job); },
                                  .work = [this](ReadingJob& job) { work(job); },
                                  .finish = [this](ReadingJob& job) { finish(job); }});
    end_file();
    return std::move(table_);
  }

 private:
  using State = InputFile::State;

  // A fault under a sampled layout may be no fault under the whole file's.
  static void catch_fault(ReadingJob& job, const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kQueryFailed) throw;
      job.fault = std::current_exception();
    }
  }

  bool take(ReadingJob& job) {
    input_.context.check();
    job.fault = nullptr;
    for (job.starts_file = job.has_chunk = false;
         !job.starts_file && !job.has_chunk && !job.fault;) {
      job.starts_file = !reader_;
      if (job.starts_file && taken_files_++ == input_.files.size()) return false;
      job.file = taken_files_ - 1;
      catch_fault(job, [&] { take_chunk(job); });
      if (!job.has_chunk) reader_.reset();
    }
    return true;
  }

  void take_chunk(ReadingJob& job) {
    const InputFile& file = input_.files[job.file];
    if (job.starts_file) {
      if (file.state != State::kOpened) return;
      const std::vector<Piece>& pieces = file.copy.pieces;
      reader_.emplace(file.reader_after(pieces.size(), input_.context));
      cutter_ = {file.source->format == Format::kJson,
                 !pieces.empty() && pieces.back().ends_in_array};
    }
    if (refuted_file_ == job.file) return;
    const TableLayout& layout = file.text.value().layout;
    const CsvDialect dialect = layout.dialect();
    // A wide table gets larger chunks, since each has a page for each column.
    const std::size_t bytes = input_.settings.chunk_bytes * (1 + (layout.header.size() / 1000));
    job.edges.at_start = cutter_.is_in_array;
    job.has_chunk = reader_.value().next(job.chunk, bytes, [&](std::string_view text) {
      return is_json(file.source->format) ? cutter_.whole_records(text)
                                          : dialect.whole_records(text);
    });
    job.edges.at_end = job.chunk.is_closed && cutter_.is_in_array;
    if (!job.has_chunk && cutter_.is_in_array)
      throw unreadable("it is incomplete JSON: its array has no end");
  }

  void work(ReadingJob& job) {
    const InputFile& file = input_.files[job.file];
    if (job.starts_file) job.earlier = profile_so_far(file.copy);
    if (!job.has_chunk) return;
    {
      const std::scoped_lock lock(schema_mutex_);
      job.schema = draft_.schema;
    }
    job.checksum = checksum_of(job.chunk);
    catch_fault(job, [&] {
      job.block =
          file.convert(job.chunk, job.edges, *job.schema, &job.profile.emplace(file.options));
    });
  }

  FieldProfile profile_so_far(const FileCopy& copy) const {
    FieldProfile profile(input_.table.options);
    if (!copy.profile.empty()) {
      profile.restore(json::parse(copy.profile));
    } else if (!is_json(input_.table.format)) {
      for (std::size_t i = 0; i < copy.keys.size(); ++i)
        profile.child(copy.keys[i])->is_named = !trim(copy.header[i]).empty();
    }
    return profile;
  }

  void finish(ReadingJob& job) {
    InputFile& file = input_.files[job.file];
    if (job.starts_file) start_file(job);
    if (file.state != State::kOpened || (!job.has_chunk && !job.fault)) return;
    const bool follows_gap = !file.copy.pieces.empty() && file.copy.pieces.back().ends_with_gap;
    if (job.fault && file.copy.is_complete) file.blame([&] { std::rethrow_exception(job.fault); });
    if (job.fault || !job.block.is_plain || (follows_gap && !job.block.is_plain_after_gap)) {
      file.state = State::kRefuted;
      refuted_file_ = job.file;
      return;
    }
    if (!job.chunk.is_closed) file.copy.closed_profile = json::write(current_.value().save());
    const std::uint64_t offset = is_json(file.source->format) ? rows_ : 0;
    current_.value().merge(job.profile.value(), offset);
    table_.merge(job.profile.value(), offset + (job.file * kPlacesInMember));
    rows_ += job.block.rows;
    add_piece(job, file);
  }

  void start_file(ReadingJob& job) {
    end_file();
    current_file_ = &input_.files[job.file];
    current_ = std::move(job.earlier);
    table_.merge(current_.value(), job.file * kPlacesInMember);
    rows_ = 0;
    for (const Piece& piece : current_file_->copy.pieces) rows_ += piece.rows;
  }

  void end_file() {
    if (current_file_ == nullptr || current_file_->state == State::kRead) return;
    current_file_->copy.profile = json::write(current_.value().save());
    if (current_file_->state == State::kOpened) current_file_->state = State::kRead;
  }

  void add_piece(ReadingJob& job, InputFile& file) {
    Piece& piece = file.copy.pieces.emplace_back(Piece{.bytes = job.chunk.text.size(),
                                                       .checksum = std::move(job.checksum),
                                                       .next_line = job.chunk.next_line,
                                                       .is_closed = job.chunk.is_closed,
                                                       .ends_in_array = job.edges.at_end,
                                                       .ends_with_gap = job.block.ends_with_gap,
                                                       .rows = job.block.rows});
    if (auto* progress = input_.settings.progress) progress->read_bytes += piece.bytes;
    if (piece.rows == 0) return;
    update_schema();
    if (job.schema != draft_.schema)
      job.block = file.convert(job.chunk, job.edges, *draft_.schema, nullptr);
    if (!job.block.fits) return;
    piece.schema = draft_.schema;
    piece.part = draft_.part;
    piece.block = draft_.writer.add(draft_.schema, piece.rows, job.block.pages);
    piece.given = std::move(job.block.given);
  }

  void update_schema() {
    try {
      TableCopy unheard;
      Schema schema = planner_.plan(table_, unheard);
      if (schema == *draft_.schema) return;
      const std::scoped_lock lock(schema_mutex_);
      draft_.schema = std::make_shared<const Schema>(std::move(schema));
    } catch (const Error&) {
      // A later value may settle it. If none does, the final plan meets the fault again.
      return;
    }
  }

  TableInput& input_;
  const SchemaPlanner& planner_;
  Draft& draft_;
  std::mutex schema_mutex_;
  std::atomic<std::size_t> refuted_file_ = SIZE_MAX;

  // For take().
  std::size_t taken_files_ = 0;
  std::optional<ChunkReader> reader_;
  JsonCutter cutter_;

  // For finish().
  FieldProfile table_;
  InputFile* current_file_ = nullptr;
  std::optional<FieldProfile> current_;
  std::uint64_t rows_ = 0;  // Of the current file.
};

}  // namespace

FieldProfile read_opened_files(TableInput& input, const SchemaPlanner& planner, Draft& draft) {
  return ReadingPass(input, planner, draft).run();
}

}  // namespace assay::files
