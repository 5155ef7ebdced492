#include "query/files/conversion/packing_pass.h"

#include <fcntl.h>
#include <unistd.h>

#include <map>

#include "base/ordered_jobs.h"

namespace assay::files {
namespace {

// A piece with rows.
struct PieceAt {
  InputFile* file = nullptr;
  std::size_t index = 0;

  Piece& piece() const { return file->copy.pieces[index]; }
};

// Where a column of the final schema is in the blocks of another schema.
struct ColumnOrigin {
  std::size_t column = SIZE_MAX;  // SIZE_MAX when it is not there.
  std::size_t first_page = 0;
  bool is_alike = false;

  bool is_given(const Piece& piece) const {
    return column != SIZE_MAX && piece.given[column] == 'y';
  }
};

std::vector<ColumnOrigin> origins_in(const Schema& from, const Schema& schema) {
  std::map<std::string_view, ColumnOrigin> by_key;
  for (std::size_t i = 0, pages = 0; i < from.size(); pages += from[i++].leaves()) {
    if (from[i].shape != Field::Shape::kConstant) by_key[from[i].key] = {i, pages};
  }
  std::vector<ColumnOrigin> origins(schema.size());
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const auto found = by_key.find(schema[i].key);
    if (found == by_key.end() || schema[i].shape == Field::Shape::kConstant) continue;
    origins[i] = found->second;
    origins[i].is_alike = from[found->second.column] == schema[i];
  }
  return origins;
}

Error changed_meanwhile() {
  return unreadable("it changed while it was being read");
}

struct PackingJob {
  PieceAt at;
  const std::vector<ColumnOrigin>* origins = nullptr;  // Null when `chunk` must be converted.
  TextChunk chunk;
  Block block;
};

// Writes pieces to a new file under one schema.
class Repacker {
 public:
  Repacker(TableInput& input, const Schema& schema, std::span<const fs::path> sources,
           const fs::path& target)
      : input_(input), schema_(std::make_shared<const Schema>(schema)), writer_(target) {
    for (const fs::path& path : sources) sources_.push_back(open_file(path, O_RDONLY));
  }

  // Returns the file's checksum.
  std::string run(std::span<const PieceAt> pieces) {
    rest_ = pieces;
    OrderedJobs<PackingJob>::run(std::min(input_.threads(), pieces.size()),
                                 {.take = [this](PackingJob& job) { return take(job); },
                                  .work = [this](PackingJob& job) { work(job); },
                                  .finish = [this](PackingJob& job) { finish(job); }});
    std::string sum = writer_.finish(*schema_);
    for (const PieceAt& at : pieces) at.piece().pages = writer_.take_places(at.piece().block);
    return sum;
  }

 private:
  bool take(PackingJob& job) {
    input_.context.check();
    if (rest_.empty()) return false;
    job.at = rest_.front();
    rest_ = rest_.subspan(1);
    job.origins = usable_origins(job.at.piece());
    if (job.origins == nullptr) job.at.file->blame([&] { read_text(job); });
    return true;
  }

  const std::vector<ColumnOrigin>* usable_origins(const Piece& piece) {
    if (!piece.schema) return nullptr;
    const auto [found, is_new] = origins_.try_emplace(piece.schema);
    if (is_new) found->second = origins_in(*piece.schema, *schema_);
    const auto is_usable = [&](const ColumnOrigin& origin) {
      return origin.is_alike || !origin.is_given(piece);
    };
    return std::ranges::all_of(found->second, is_usable) ? &found->second : nullptr;
  }

  void read_text(PackingJob& job) {
    InputFile& file = *job.at.file;
    if (!file.text) input_.open(file, file.copy.is_complete ? Reach::kWholeFile : Reach::kHead);
    if (file.text->layout.header != file.copy.header) throw changed_meanwhile();
    if (unread_.file != &file) {
      reader_.emplace(file.reader_after(job.at.index, input_.context));
      unread_ = job.at;
    }
    for (; unread_.index <= job.at.index; ++unread_.index)
      reader_.value().retake(job.chunk, unread_.piece().bytes, unread_.piece().next_line);
  }

  void work(PackingJob& job) const {
    const Piece& piece = job.at.piece();
    if (job.origins != nullptr) {
      job.block = copy_block(piece, *job.origins, *job.at.file->source);
      return;
    }
    const InputFile& file = *job.at.file;
    const bool starts_in_array =
        job.at.index > 0 && file.copy.pieces[job.at.index - 1].ends_in_array;
    file.blame([&] {
      if (checksum_of(job.chunk) != piece.checksum) throw changed_meanwhile();
      job.block =
          file.convert(job.chunk, {starts_in_array, piece.ends_in_array}, *schema_, nullptr);
      if (!job.block.fits) throw changed_meanwhile();
    });
    if (auto* progress = input_.settings.progress) progress->reconverted_bytes += piece.bytes;
  }

  Block copy_block(const Piece& piece, std::span<const ColumnOrigin> origins,
                   const DataFile& file) const {
    Block block{.rows = piece.rows};
    for (std::size_t i = 0; i < origins.size(); ++i) {
      const Field& column = (*schema_)[i];
      block.given += origins[i].is_given(piece) ? 'y' : 'n';
      if (block.given.back() == 'n') {
        add_blank_pages(column, file, piece.rows, block.pages);
        continue;
      }
      for (const PagePlace& place :
           std::span(piece.pages).subspan(origins[i].first_page, column.leaves())) {
        Page& page = block.pages.emplace_back(Page{std::string(place.size, 0), place.values});
        const ssize_t size = pread(sources_.at(piece.part).get(), page.bytes.data(), place.size,
                                   static_cast<off_t>(place.offset));
        if (size != std::ssize(page.bytes))
          throw system_failure("read its working copy under ASSAY_HOME");
      }
    }
    return block;
  }

  void finish(PackingJob& job) {
    Piece& piece = job.at.piece();
    piece.block = writer_.add(schema_, piece.rows, job.block.pages);
    piece.given = std::move(job.block.given);
  }

  TableInput& input_;
  std::shared_ptr<const Schema> schema_;
  std::vector<Descriptor> sources_;  // By Piece::part.
  ParquetWriter writer_;

  // For take().
  std::span<const PieceAt> rest_;
  std::map<std::shared_ptr<const Schema>, std::vector<ColumnOrigin>> origins_;
  std::optional<ChunkReader> reader_;
  PieceAt unread_;  // What `reader_` gives next.
};

// Whether `pieces` are all the blocks of one file, in order and under `schema`.
bool are_whole_part(std::span<const PieceAt> pieces, std::size_t part, std::size_t blocks,
                    const Schema& schema) {
  const Schema* alike = nullptr;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i].piece();
    if (!piece.schema || piece.part != part || piece.block != i) return false;
    if (std::exchange(alike, piece.schema.get()) != piece.schema.get() && *alike != schema)
      return false;
  }
  return pieces.size() == blocks;
}

// How many of the first pieces stay in the first earlier part.
std::size_t count_staying(std::span<const PieceAt> pieces, std::span<const Part> earlier,
                          const Schema& schema, std::uint64_t least_bytes) {
  if (earlier.empty() || earlier.front().blocks > pieces.size()) return 0;
  const std::size_t blocks = earlier.front().blocks;
  if (!are_whole_part(pieces.first(blocks), 0, blocks, schema)) return 0;
  std::uint64_t head = 0;
  std::uint64_t tail = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i)
    (i < blocks ? head : tail) += pieces[i].piece().bytes;
  // The tail is rewritten at each append, so a long one joins the rest.
  return tail == 0 || (head >= least_bytes && tail <= head / 4) ? blocks : 0;
}

}  // namespace

std::vector<CopyCache::File> pack_pieces(TableInput& input, const Schema& schema,
                                         std::span<const Part> earlier, Draft& draft) {
  draft.writer.flush();
  std::vector<PieceAt> all;
  for (InputFile& file : input.files) {
    for (std::size_t i = 0; i < file.copy.pieces.size(); ++i) {
      Piece& piece = file.copy.pieces[i];
      if (piece.rows > 0) all.push_back({&file, i});
      if (piece.rows > 0 && piece.schema && piece.part == draft.part)
        piece.pages = draft.writer.take_places(piece.block);
    }
  }
  const std::size_t staying =
      count_staying(all, earlier, schema, input.settings.least_tailed_bytes);
  const std::span<const PieceAt> rest = std::span(all).subspan(staying);
  std::vector<CopyCache::File> parts;
  if (staying > 0) parts.push_back(earlier.front().file);
  if (staying > 0 && rest.empty()) return parts;
  if (are_whole_part(rest, draft.part, draft.writer.blocks(), schema)) {
    parts.push_back({draft.path, draft.writer.finish(schema)});
  } else {
    std::vector<fs::path> sources;
    for (const Part& part : earlier) sources.push_back(part.file.path);
    sources.push_back(draft.path);
    const fs::path path = input.temporary();
    parts.push_back({path, Repacker(input, schema, sources, path).run(rest)});
  }
  for (const PieceAt& at : rest) at.piece().part = parts.size() - 1;
  return parts;
}

}  // namespace assay::files
