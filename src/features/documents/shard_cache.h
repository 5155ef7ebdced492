#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "base/call_context.h"
#include "features/documents/library.h"
#include "features/documents/passages.h"
#include "platform/search/index.h"

namespace assay::documents {

// Some documents of one audience, and the index of their passages. It never changes.
struct Shard {
  struct Entry {
    std::int64_t id = 0;
    std::int64_t revision = 0;
    Facts facts;
    std::size_t first_passage = 0;
    std::size_t passages = 0;
  };

  // Where a passage is in its document, so that a hit need not split that again.
  struct Place {
    Passage in(std::string_view body) const {
      return {body.substr(start, size), body.substr(heading_start, heading_size), page};
    }

    std::uint32_t start = 0;
    std::uint32_t heading_start = 0;
    std::uint32_t page = 0;
    std::uint16_t size = 0;
    std::uint16_t heading_size = 0;
  };

  const Entry& owner_of(std::size_t passage) const;

  std::vector<Entry> entries;
  std::vector<Place> places;
  search::Index index;
};

// All that one reader may see. Nothing else is in it, so no score, count or spelling that is taken
// from it can tell of a hidden document.
class View {
 public:
  struct Hit {
    const Shard::Entry* entry = nullptr;
    std::size_t passage = 0;
    float score = 0;
    Shard::Place place;
  };

  explicit View(std::vector<std::shared_ptr<const Shard>> shards) : shards_(std::move(shards)) {}

  // Every document in the view, sorted by folder and title.
  std::vector<const Shard::Entry*> entries() const;

  // The best passages, best first.
  std::vector<Hit> search(std::string_view question, std::size_t limit,
                          const std::function<bool(const Facts&)>& accepts) const;

  // The documents in which one passage has every word of `phrase`.
  std::vector<const Shard::Entry*> with_words(std::string_view phrase) const;

 private:
  std::vector<std::shared_ptr<const Shard>> shards_;
};

// Orders documents without their ids, unless nothing else differs.
bool comes_before(const Shard::Entry* a, const Shard::Entry* b);

// Keeps the index up with the library. A shard is built when a reader first needs it. Thread-safe.
class ShardCache {
 public:
  explicit ShardCache(const Library& library) : library_(library) {}

  View view_for(const Reader& reader, const CallContext& context);

 private:
  // A shard under its own lock, so that only those who need it wait while it is built.
  struct Part {
    Part(Audience of, std::size_t first, std::size_t every)
        : audience(std::move(of)), first_bucket(first), step(every) {}

    Audience audience;
    std::size_t first_bucket;
    std::size_t step;
    std::timed_mutex mutex;
    std::shared_ptr<const Shard> shard;
  };

  struct Slot {
    Audience audience;
    std::size_t documents = 0;
    std::vector<std::shared_ptr<Part>> parts;  // Null where a change has outdated one.
  };

  void catch_up();
  std::vector<std::shared_ptr<Part>> parts_for(const Reader& reader, const CallContext& context);
  Shard build(const Part& part, const CallContext& context) const;

  const Library& library_;
  std::timed_mutex mutex_;
  std::int64_t revision_ = 0;
  std::map<std::string, Slot> slots_;  // By audience.
  std::unordered_map<std::int64_t, std::map<std::string, Slot>::iterator> places_;
};

}  // namespace assay::documents
