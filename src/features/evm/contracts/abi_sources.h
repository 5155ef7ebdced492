#pragma once

#include "base/ttl_cache.h"
#include "features/evm/abi/entry.h"
#include "features/evm/rpc/chains.h"
#include "query/warehouse/warehouse.h"

namespace assay::evm {

struct Interface {
  abi::Abi abi;
  std::string name;
  std::string source;  // folder, table, blockscout or sourcify. Empty when none has it.
};

// What one source of ABIs has for one address.
struct AbiRecord {
  Interface own;
  // The implementation that the source says is in use.
  std::string implementation;
  std::map<std::string, Interface> implementations;  // By address.
};

// Looks for ABIs in the operator's folder, then a warehouse table, then Blockscout and Sourcify.
// Thread-safe.
class AbiSources {
 public:
  AbiSources(const Options& options, const warehouse::Warehouse& warehouse);

  // Never returns null. A source that cannot be asked adds a warning, and a faulty file of the
  // operator's throws.
  std::shared_ptr<const AbiRecord> find(const Chain& chain, const std::string& address,
                                        std::vector<std::string>& warnings,
                                        const CallContext& context);

  // How to supply an ABI that is missing.
  static std::string advice(const std::string& address);

 private:
  AbiRecord from_table(const Chain& chain, const std::string& address,
                       const CallContext& context) const;
  AbiRecord from_blockscout(const Chain& chain, const std::string& address,
                            const CallContext& context);
  AbiRecord from_sourcify(const Chain& chain, const std::string& address,
                          const CallContext& context);

  fs::path folder_;
  const warehouse::Warehouse& warehouse_;
  std::map<std::string, Service> blockscouts_;
  std::optional<Service> sourcify_;
  TtlCache<std::shared_ptr<const AbiRecord>> found_;
  TtlCache<bool> missed_;
};

}  // namespace assay::evm
