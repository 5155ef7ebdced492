#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "base/control.h"
#include "store/store.h"

namespace assay::warehouse {

// The names of one shelf's tables. Thread-safe.
//
// A copy holds the rows that one database role was shown, and no row policy guards it. So a name is
// that role's before its first row is written, and for ever: however long a query waits between its
// admission and its run, it cannot meet another role's rows.
class ScratchNames {
 public:
  ScratchNames(store::Store& store, std::string place) : store_(store), place_(std::move(place)) {}

  std::optional<std::string> role_of(const std::string& name);
  // Returns whose it is now.
  std::string reserve(const std::string& name, const std::string& database_role);

  // Waits until no other thread or process is changing that table, and keeps it so until the result
  // goes.
  std::shared_ptr<void> take_turn(const std::string& name, const Control& control);

 private:
  bool try_here(const std::string& name);
  bool try_in_store(const std::string& name);
  void give_back(const std::string& name);

  store::Store& store_;
  std::string place_;
  std::mutex mutex_;
  std::set<std::string> taken_here_;
};

}  // namespace assay::warehouse
