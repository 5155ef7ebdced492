#pragma once

#include "features/evm/abi/type.h"
#include "features/evm/options.h"
#include "features/evm/rpc/rpc.h"
#include "features/evm/scans/progress.h"
#include "query/warehouse/copies/growing.h"

namespace assay::evm {

using Column = warehouse::GrowingTable::Column;
using Cell = warehouse::GrowingTable::Type;
using warehouse::RowWriter;

// Addresses by their part in a scan: "set", "from" or "to". Each list is sorted.
using Lists = std::map<std::string, std::vector<std::string>>;

// What one kind of scan reads, and the rows that it makes of that.
struct Sweep {
  // Positions become the blocks from `first` to `last`, `laps` times over.
  void over_blocks(std::int64_t first, std::int64_t last, std::int64_t laps = 1);
  void over_addresses(std::shared_ptr<const Lists> lists);

  std::vector<Column> columns;
  std::vector<std::string> key;
  std::string tally;  // The column whose commonest values are shown.
  std::string flaw;   // SQL that is true of a row that lacks its value.

  std::int64_t size = 0;
  std::int64_t lap = 0;  // No range crosses a multiple of this.
  std::int64_t first_window = 8;
  std::int64_t max_window = 1;
  std::int64_t workers = 1;

  // Reads one range, and returns how many items the node sent. Any number of threads may call it.
  std::function<std::size_t(Range, const Rpc&, RowWriter&)> read;
  std::function<json::Object(Range)> describe;
};

// A spec is what a scan's tool settled, and users' stores hold it. Each function below gives a spec
// the same positions and columns under any options, and throws INVALID_ARGUMENT for a faulty spec.
Sweep make_sweep(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                 const ScanOptions& options);

Sweep sweep_logs(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                 const ScanOptions& options);
Sweep sweep_calls(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                  const ScanOptions& options);
Sweep sweep_storage(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                    const ScanOptions& options);
Sweep sweep_code(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                 const ScanOptions& options);
Sweep sweep_blocks(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                   const ScanOptions& options);
Sweep sweep_traces(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                   const ScanOptions& options);

// The column for values of an ABI type.
Column column_for(std::string name, const abi::Type& type);

// One address's row of a scan of kind `blocks`: found_block, value_before, value_after and error.
json::Object find_change(const json::Record& spec, const std::string& address, const Rpc& rpc);

}  // namespace assay::evm
