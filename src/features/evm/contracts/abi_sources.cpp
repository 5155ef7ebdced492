#include "features/evm/contracts/abi_sources.h"

#include <algorithm>
#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "query/warehouse/kept_policy.h"

namespace assay::evm {

namespace {

constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;
constexpr double kServiceSeconds = 8;
constexpr double kMissSeconds = 120;

// An array; JSON text of one; or an object that has one, as Hardhat, Foundry and Etherscan write.
Interface interface_of(const json::Value& value, std::string_view name, const char* source) {
  if (value.is_string()) return interface_of(json::parse(json::text_of(value)), name, source);
  if (const json::Array* items = value.if_array())
    return {abi::Abi::from_json(*items), std::string(name), source};
  const std::string_view own_name = json::text_of(json::member(value, "contractName"));
  for (const json::Value* inner : {&json::member(value, "abi"), &json::member(value, "result"),
                                   &json::member(json::member(value, "output"), "abi")}) {
    if (!inner->is_null()) return interface_of(*inner, own_name.empty() ? name : own_name, source);
  }
  throw Error(ErrorCode::kInvalidArgument,
              "It is no JSON array, nor an object with one under \"abi\".");
}

Interface read_interface(const fs::path& file, const std::string& address) {
  try {
    if (fs::file_size(file) > kMaxBytes)
      throw Error(ErrorCode::kTooLarge, "It is larger than " + readable_size(kMaxBytes) + ".");
    const std::string whole = read_file(file);
    std::string_view text = whole;
    consume(text, "\xEF\xBB\xBF");
    std::string name = file.stem().string();
    name.erase(to_lower(name).find(address), address.size());
    name.erase(0, name.find_first_not_of("-_. "));
    name.erase(name.find_last_not_of("-_. ") + 1);
    Interface found = interface_of(json::parse(text), name, "folder");
    if (found.abi.entries().empty() && !found.abi.problems().empty())
      throw Error(ErrorCode::kInvalidArgument, found.abi.problems().front());
    return found;
  } catch (const Error& error) {
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("The ABI file {} cannot be read. {}", file.filename().string(), error.what()),
        "Mend it: it is read again on each call.");
  }
}

std::optional<fs::path> file_for(const fs::path& folder, const std::string& address) {
  std::optional<fs::path> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = to_lower(entry.path().filename().string());
    if (name.starts_with('.') || name.find(address) == std::string::npos ||
        !(name.ends_with(".json") || name.ends_with(".abi")))
      continue;
    if (found)
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("Both {} and {} are ABIs for that address.",
                              found->filename().string(), entry.path().filename().string()),
                  "Remove one.");
    found = entry.path();
  }
  return found;
}

// Null for a contract that it does not know.
json::Value fetch(Service& service, const std::string& path, std::string_view query,
                  const CallContext& context) {
  const Service::Answer answer =
      service.get(path, query, kMaxBytes, context.with_timeout(kServiceSeconds));
  if (answer.status == 404) return nullptr;
  if (answer.status != 200)
    throw Error(ErrorCode::kUnavailable,
                fmt::format("It answered with HTTP status {}.", answer.status));
  return json::parse(answer.body);
}

std::string address_or_nothing(std::string_view text) {
  const std::string bytes = abi::unhex(trim(text)).value_or("");
  return bytes.size() == abi::kAddressBytes && !abi::is_zero(bytes) ? abi::hex(bytes) : "";
}

AbiRecord abi_record_of(const json::Value& abi, const json::Value& name,
                        const json::Value& implementations, const char* source) {
  AbiRecord abi_record;
  if (!abi.is_null()) abi_record.own = interface_of(abi, json::text_of(name), source);
  if (!implementations.is_array() || implementations.get_array().empty()) return abi_record;
  const json::Record first(implementations.at(0));
  abi_record.implementation =
      address_or_nothing(first.text(first["address_hash"].is_null() ? "address" : "address_hash"));
  return abi_record;
}

}  // namespace

AbiSources::AbiSources(const Options& options, const warehouse::Warehouse& warehouse)
    : folder_(options.abi_folder),
      warehouse_(warehouse),
      found_(options.abi_cache_seconds, options.abi_cache_entries),
      missed_(std::min(kMissSeconds, options.abi_cache_seconds)) {
  for (const auto& [key, chain] : options.chains) {
    if (!chain.blockscout_url.empty()) blockscouts_.try_emplace(key, chain.blockscout_url);
  }
  if (!options.sourcify_url.empty()) sourcify_.emplace(options.sourcify_url);
}

std::string AbiSources::advice(const std::string& address) {
  return fmt::format(
      "Save its ABI as {}.json in the folder of ASSAY_ABI_DIR, or set ASSAY_SOURCIFY_URL.",
      address);
}

AbiRecord AbiSources::from_table(const Chain& chain, const std::string& address,
                                 const CallContext& context) const {
  AbiRecord abi_record;
  if (chain.options().abi_table.empty()) return abi_record;
  const warehouse::Source& source = warehouse_.source("", context);
  const std::string table =
      source.engine->dialect().quote_table(source.table("", chain.options().abi_table, context));
  engine::TextRows found;
  warehouse::Warehouse::stream(
      warehouse_.admit(
          {.sql = "SELECT implementation_address, abi_json, contract_name FROM " + table +
                  " WHERE lower(contract_address) = {address:String} ORDER BY 1, 2 LIMIT 100",
           .params = {{"address", address}}},
          context),
      found);
  for (const std::vector<std::string>& row : found.rows()) {
    const std::string implementation = address_or_nothing(row.at(0));
    (implementation.empty() ? abi_record.own : abi_record.implementations[implementation]) =
        interface_of(json::Value(row.at(1)), row.at(2) == "null" ? "" : row.at(2), "table");
  }
  if (abi_record.implementations.size() == 1)
    abi_record.implementation = abi_record.implementations.begin()->first;
  return abi_record;
}

AbiRecord AbiSources::from_blockscout(const Chain& chain, const std::string& address,
                                      const CallContext& context) {
  const auto service = blockscouts_.find(chain.key());
  if (service == blockscouts_.end()) return {};
  const json::Record found(fetch(service->second, "/smart-contracts/" + address, "", context));
  return abi_record_of(found["abi"], found["name"], found["implementations"], "blockscout");
}

AbiRecord AbiSources::from_sourcify(const Chain& chain, const std::string& address,
                                    const CallContext& context) {
  if (!sourcify_) return {};
  const json::Record found(fetch(
      *sourcify_, fmt::format("/v2/contract/{}/{}", chain.id(context), abi::checksummed(address)),
      "fields=abi,compilation,proxyResolution", context));
  return abi_record_of(found["abi"], json::member(found["compilation"], "name"),
                       json::member(found["proxyResolution"], "implementations"), "sourcify");
}

std::shared_ptr<const AbiRecord> AbiSources::find(const Chain& chain, const std::string& address,
                                                  std::vector<std::string>& warnings,
                                                  const CallContext& context) {
  const auto abi_record = std::make_shared<AbiRecord>();
  for (const fs::path& folder :
       {folder_ / chain.key(), folder_ / std::to_string(chain.id(context)), folder_}) {
    if (const auto file = folder_.empty() ? std::nullopt : file_for(folder, address)) {
      abi_record->own = read_interface(*file, address);
      return abi_record;
    }
  }
  const std::string key = fmt::format("{} {} {} {}", chain.key(), address, context.database_role(),
                                      warehouse::view_key(warehouse_, context));
  if (auto known = found_.find(key)) return std::move(*known);
  if (missed_.find(key)) return abi_record;
  bool has_asked_all = true;
  const auto has_found = [&](const char* source, auto ask) {
    try {
      *abi_record = (this->*ask)(chain, address, context);
    } catch (const Error& error) {
      context.check();
      has_asked_all = false;
      warnings.push_back(fmt::format("{} could not be asked for an ABI. {}", source, error.what()));
    }
    return !abi_record->own.source.empty() || !abi_record->implementations.empty();
  };
  if (has_found("The ABI table", &AbiSources::from_table) ||
      has_found("Blockscout", &AbiSources::from_blockscout) ||
      has_found("Sourcify", &AbiSources::from_sourcify)) {
    found_.keep(key, abi_record);
  } else if (has_asked_all) {
    missed_.keep(key, true);
  }
  return abi_record;
}

}  // namespace assay::evm
