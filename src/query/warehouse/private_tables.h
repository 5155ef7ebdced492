#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include <bitset>
#include "base/call_context.h"
#include "base/error.h"
#include "base/json.h"
#include "query/sql/names.h"

namespace assay::warehouse {

// Tables that no caller may read or hear of. Names match in any letter case.
class PrivateTables {
 public:
  void add(const sql::TableName& table);
  // What else prose may call a private table, such as its model's name.
  void add_name(std::string_view name);
  // A name that a public model also goes by, and that so tells nothing.
  void remove_name(std::string_view name);
  // A table that may be read, although a private one elsewhere has its name. Add these last.
  void add_public(const sql::TableName& table);

  // A model that is not private, whatever it reads.
  void add_public_model(const sql::TableName& table);
  bool is_public_model(const sql::TableName& table) const;

  // A table that lists the private ones, or holds samples of them. It may be described, but not
  // read. Without a table's name, it is the whole database.
  void add_closed(const sql::TableName& table);
  bool is_closed(const sql::TableName& table) const;

  bool empty() const { return tables_.empty() && names_.empty(); }
  // With `in_any_database`, a copy in another database is private too: a manifest is often made
  // for another target than the one that is served.
  bool hides(const sql::TableName& table, bool in_any_database) const;
  // `text` with "[private]" for each name. One that could be a plain word counts only in
  // backticks, in ref() or after its database.
  std::string scrub(std::string_view text) const;
  // Applies scrub() to every string and key in `value`.
  void scrub_strings(json::Value& value) const;

  std::string encode() const;
  static PrivateTables decode(std::string_view encoded);

  bool is_known = true;  // False while no manifest has ever loaded.

 private:
  bool is_name(std::string_view name) const;
  bool is_reference(std::string_view before, std::string_view word) const;

  std::set<sql::TableName> tables_;
  std::set<sql::TableName> public_;
  std::set<sql::TableName> public_models_;
  std::set<sql::TableName> closed_;
  std::set<std::string, std::less<>> table_names_;
  std::set<std::string, std::less<>> names_;
  std::bitset<128> lengths_;  // Of the names. It spares most words a look-up.
};

inline Error private_table() {
  return {ErrorCode::kNotAllowed, "That table is private.",
          "find shows the tables that may be read."};
}

// The list in force. It may wait for one to load.
using PrivateTablesNow = std::function<std::shared_ptr<const PrivateTables>(const CallContext&)>;

}  // namespace assay::warehouse
