#include "platform/journal/journal.h"

namespace assay::journal {
namespace {

class SharedJournal final : public Journal {
 public:
  SharedJournal(store::Store& store, std::unique_ptr<Journal> files)
      : store_(store), files_(std::move(files)) {}

  void append(std::int64_t at, std::string_view line) override {
    files_->append(at, line);
    store_.run("INSERT INTO activity (at, line) VALUES ($1, $2)", {at, line});
  }

  // A page ends with a whole millisecond, so the next can start at the one before.
  void read(std::int64_t since, std::int64_t until, const Reader& reader) override {
    while (true) {
      const auto page = store_.run(
          "SELECT at, line FROM activity WHERE at <= $2 AND at >= (SELECT MIN(at) FROM (SELECT at "
          "FROM activity WHERE at BETWEEN $1 AND $2 ORDER BY at DESC LIMIT 500) AS newest) "
          "ORDER BY at DESC, line",
          {since, until});
      if (page.empty()) return;
      for (const store::Record& record : page) {
        if (!reader(record.text(1))) return;
      }
      until = page.back().integer(0) - 1;
    }
  }

  void check() override { files_->check(); }

 private:
  store::Store& store_;
  std::unique_ptr<Journal> files_;
};

}  // namespace

std::unique_ptr<Journal> make_shared_journal(store::Store& store, std::unique_ptr<Journal> files) {
  return std::make_unique<SharedJournal>(store, std::move(files));
}

std::unique_ptr<Journal> open_journal(fs::path folder, store::Store* shared) {
  auto files = make_file_journal(std::move(folder));
  return shared == nullptr ? std::move(files) : make_shared_journal(*shared, std::move(files));
}

}  // namespace assay::journal
