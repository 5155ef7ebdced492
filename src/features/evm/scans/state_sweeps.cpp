#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/contracts/proxies.h"
#include "features/evm/scans/sweep.h"

namespace assay::evm {

namespace {

using Visit = std::function<void(const std::string& address, const Rpc&, RowWriter&)>;

// Each address takes requests of its own, so a window only groups rows.
Sweep for_each_address(Sweep sweep, const std::shared_ptr<const Lists>& lists, Visit visit) {
  sweep.over_addresses(lists);
  sweep.first_window = 1;
  sweep.max_window = 8;
  sweep.read = [lists, visit = std::move(visit)](Range range, const Rpc& rpc, RowWriter& rows) {
    for (const std::string& address :
         std::span(lists->at("set")).subspan(range.first, range.size()))
      visit(address, rpc.over(1), rows);
    return std::size_t{0};
  };
  return sweep;
}

}  // namespace

Sweep sweep_storage(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                    const ScanOptions& options) {
  Sweep sweep{.key = {"address", "slot"}, .tally = "value", .workers = options.storage_workers};
  sweep.columns = {{"address"},
                   {"slot"},
                   {"block_number", Cell::kCount},
                   {"value"},
                   {"value_uint", Cell::kUInt256},
                   {"value_address"},
                   {"error"}};
  return for_each_address(std::move(sweep), lists,
                          [slots = spec.texts("slots"), block = spec.integer("block")](
                              const std::string& address, const Rpc& rpc, RowWriter& rows) {
                            for (const std::string& slot : slots) {
                              const std::string word =
                                  rpc.storage(address, abi::read_bytes("slot", slot), block);
                              rows.text(address).text(slot).integer(block).text(abi::hex(word));
                              rows.value(json::Value(abi::digits_of(word)), Cell::kUInt256);
                              rows.text(abi::address_in(word)).text("").end_row();
                            }
                          });
}

Sweep sweep_code(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                 const ScanOptions& options) {
  Sweep sweep{.key = {"address"}, .tally = "code_hash", .workers = options.code_workers};
  sweep.columns = {{"address"},
                   {"block_number", Cell::kCount},
                   {"has_code", Cell::kFlag},
                   {"code_size", Cell::kCount},
                   {"code_hash"},
                   {"code_prefix_16"},
                   {"is_eip1167", Cell::kFlag},
                   {"eip1167_impl"},
                   {"eip1967_impl"},
                   {"eip1967_admin"},
                   {"eip1967_beacon"},
                   {"error"}};
  if (spec.truth("store_bytecode")) sweep.columns.push_back({"bytecode"});
  return for_each_address(
      std::move(sweep), lists, [spec](const std::string& address, const Rpc& rpc, RowWriter& rows) {
        constexpr std::size_t kPrefixBytes = 16;
        const std::int64_t block = spec.integer("block");
        const std::string code = rpc.code(address, block);
        const std::string cloned = cloned_address(code);
        rows.text(address).integer(block).flag(!code.empty()).integer(std::ssize(code));
        rows.text(code.empty() ? "" : abi::hex(abi::keccak(code)))
            .text(code.empty() ? "" : abi::hex(code.substr(0, kPrefixBytes)));
        rows.flag(!cloned.empty()).text(cloned);
        for (const std::string& slot : {implementation_slot(), admin_slot(), beacon_slot()})
          rows.text(spec.truth("detect_proxies") && !code.empty()
                        ? address_at(rpc, address, slot, block)
                        : "");
        rows.text("");
        if (spec.truth("store_bytecode")) rows.text(abi::hex(code));
        rows.end_row();
      });
}

json::Object find_change(const json::Record& spec, const std::string& address, const Rpc& rpc) {
  const bool is_deployment = spec.text("search") == "deployment";
  const std::string slot = abi::read_bytes("slot", spec.text("slot"));
  const auto value_at = [&](std::int64_t block) {
    if (!is_deployment) return abi::hex(rpc.storage(address, slot, block));
    const std::string code = rpc.code(address, block);
    return code.empty() ? std::string() : abi::hex(abi::keccak(code));
  };
  const std::int64_t first = spec.integer("from_block");
  const std::int64_t last = spec.integer("to_block");
  const std::string before = value_at(first);
  json::Object row = {
      {"address", address},     {"kind", spec["search"]},        {"found_block", nullptr},
      {"value_before", before}, {"value_after", value_at(last)}, {"error", ""}};
  if (is_deployment && !before.empty()) {
    if (first == 0 || value_at(first - 1).empty()) {
      row["found_block"] = first;
      row["value_before"] = "";
      row["value_after"] = before;
    } else {
      row["error"] = "It had code before from_block.";
    }
  } else if (json::text_of(row["value_after"]) == before) {
    row["error"] = is_deployment ? "It has no code at to_block."
                                 : "The slot is the same at from_block and to_block.";
  } else {
    const std::int64_t found =
        bisect(first + 1, last, [&](std::int64_t block) { return value_at(block) != before; });
    row["found_block"] = found;
    row["value_after"] = value_at(found);
  }
  return row;
}

Sweep sweep_blocks(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                   const ScanOptions& options) {
  Sweep sweep{.key = {"address", "kind"},
              .tally = "found_block",
              .flaw = "error <> ''",
              .workers = options.code_workers};
  sweep.columns = {
      {"address"},      {"kind"},        {"found_block", Cell::kCount, /*is_nullable=*/true},
      {"value_before"}, {"value_after"}, {"error"}};
  return for_each_address(std::move(sweep), lists,
                          [spec](const std::string& address, const Rpc& rpc, RowWriter& rows) {
                            for (const auto& cell : find_change(spec, address, rpc))
                              rows.value(cell.value(), Cell::kText);
                            rows.end_row();
                          });
}

}  // namespace assay::evm
