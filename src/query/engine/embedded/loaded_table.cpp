#include "query/engine/embedded/loaded_table.h"

#include "base/hash.h"

namespace assay::engine::embedded {

ParquetSet::ParquetSet(ServedTablePtr served) : table(std::move(served)), id(random_id("")) {
  FileStamp newest;
  for (const files::DataFile& member : table->source.members) {
    const auto& stamp = stamps.emplace_back(stamp_of(member.path));
    if (stamp && stamp->changed_nanoseconds > newest.changed_nanoseconds) newest = *stamp;
  }
  wait_until_settled(newest);
}

bool ParquetSet::is_current() const {
  for (std::size_t at = 0; at < stamps.size(); ++at) {
    if (stamp_of(table->source.members[at].path) != stamps[at]) return false;
  }
  return true;
}

std::vector<Inode> LoadedTable::inodes() const {
  if (file) return file->is_link() ? std::vector{file->stamp.inode} : std::vector<Inode>();
  std::vector<Inode> all;
  for (std::size_t at = 0; at < set->stamps.size(); ++at) {
    const auto& stamp = set->stamps[at];
    if (stamp && set->table->source.members[at].format == files::Format::kParquet)
      all.push_back(stamp->inode);
  }
  return all;
}

}  // namespace assay::engine::embedded
