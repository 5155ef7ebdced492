#include "features/documents/shard_cache.h"

#include <algorithm>

#include "platform/search/query.h"
#include "platform/search/terms.h"

namespace assay::documents {

const Shard::Entry& Shard::owner_of(std::size_t passage) const {
  return *std::prev(std::ranges::upper_bound(entries, passage, {}, &Entry::first_passage));
}

bool comes_before(const Shard::Entry* a, const Shard::Entry* b) {
  const auto key = [](const Shard::Entry* each) {
    return std::tie(each->facts.folder, each->facts.title, each->facts.source, each->facts.uri,
                    each->id);
  };
  return key(a) < key(b);
}

std::vector<const Shard::Entry*> View::entries() const {
  std::vector<const Shard::Entry*> all;
  for (const auto& shard : shards_) {
    for (const Shard::Entry& entry : shard->entries) all.push_back(&entry);
  }
  std::ranges::sort(all, comes_before);
  return all;
}

std::vector<View::Hit> View::search(std::string_view question, std::size_t limit,
                                    const std::function<bool(const Facts&)>& accepts) const {
  std::vector<const search::Index*> indexes;
  indexes.reserve(shards_.size());
  for (const auto& shard : shards_) indexes.push_back(&shard->index);
  const search::Query query(question, indexes);
  const auto is_better = [](const Hit& a, const Hit& b) {
    if (a.score != b.score) return a.score > b.score;
    return a.entry == b.entry ? a.passage < b.passage : comes_before(a.entry, b.entry);
  };
  std::vector<Hit> best;  // A heap, with the worst on top.
  for (const auto& shard : shards_) {
    const search::Scores scores = query.score(shard->index);
    for (std::size_t passage = 0; passage < scores.size(); ++passage) {
      if (scores[passage] <= 0 || (best.size() == limit && scores[passage] < best.front().score))
        continue;
      const Shard::Entry& entry = shard->owner_of(passage);
      if (!accepts(entry.facts)) continue;
      best.push_back(
          {&entry, passage - entry.first_passage, scores[passage], shard->places[passage]});
      std::ranges::push_heap(best, is_better);
      if (best.size() <= limit) continue;
      std::ranges::pop_heap(best, is_better);
      best.pop_back();
    }
  }
  std::ranges::sort_heap(best, is_better);
  return best;
}

std::vector<const Shard::Entry*> View::with_words(std::string_view phrase) const {
  const std::vector<std::string> terms = search::terms_of(phrase);
  std::vector<const Shard::Entry*> found;
  if (terms.empty()) return found;
  for (const auto& shard : shards_) {
    for (const search::Index::Posting& posting : shard->index.postings(terms.front())) {
      const auto has_it = [&](const std::string& term) {
        return std::ranges::binary_search(shard->index.postings(term), posting.document, {},
                                          &search::Index::Posting::document);
      };
      const Shard::Entry* entry = &shard->owner_of(posting.document);
      if ((found.empty() || found.back() != entry) && std::ranges::all_of(terms, has_it))
        found.push_back(entry);
    }
  }
  std::ranges::sort(found, comes_before);
  return found;
}

void ShardCache::catch_up() {
  for (const Library::Placing& change : library_.changes_after(revision_)) {
    revision_ = change.revision;
    const auto outdate = [&](Slot& slot) {
      if (!slot.parts.empty()) slot.parts[change.bucket % slot.parts.size()] = nullptr;
    };
    if (const auto old = places_.extract(change.id)) {
      outdate(old.mapped()->second);
      if (--old.mapped()->second.documents == 0) slots_.erase(old.mapped());
    }
    if (change.is_removed) continue;
    const auto slot = slots_.try_emplace(change.audience.key(), Slot{change.audience}).first;
    outdate(slot->second);
    ++slot->second.documents;
    places_.emplace(change.id, slot);
  }
}

Shard ShardCache::build(const Part& part, const CallContext& context) const {
  enum Field : std::uint8_t { kTitle, kHeading, kText };
  // With fixed usual lengths, the scores of all shards compare.
  search::IndexBuilder builder({{1.5F, 0.4F, 5}, {1.5F, 0.4F, 4}, {1, 0.6F, 100}});
  Shard shard;
  std::size_t count = 0;
  const auto add = [&](Document document) {
    context.check();
    const std::vector<Passage> passages = split_passages(document.body);
    for (const Passage& passage : passages) {
      builder.add(kTitle, document.facts.title);
      builder.add(kHeading, passage.heading);
      builder.add(kText, passage.text);
      builder.end_document();
      const auto offset = [&](std::string_view text) {
        return static_cast<std::uint32_t>(text.empty() ? 0 : text.data() - document.body.data());
      };
      shard.places.push_back({offset(passage.text), offset(passage.heading),
                              static_cast<std::uint32_t>(passage.page),
                              static_cast<std::uint16_t>(passage.text.size()),
                              static_cast<std::uint16_t>(passage.heading.size())});
    }
    shard.entries.push_back(
        {document.id, document.revision, std::move(document.facts), count, passages.size()});
    count += passages.size();
  };
  for (std::size_t bucket = part.first_bucket; bucket < Library::kBuckets; bucket += part.step)
    library_.visit_bucket(part.audience, bucket, add);
  shard.index = std::move(builder).finish();
  return shard;
}

std::vector<std::shared_ptr<ShardCache::Part>> ShardCache::parts_for(const Reader& reader,
                                                                     const CallContext& context) {
  const auto lock = lock_or_give_up(mutex_, context);
  catch_up();
  std::vector<std::shared_ptr<Part>> parts;
  for (auto& [name, slot] : slots_) {
    if (!reader.may_see(slot.audience)) continue;
    // A change indexes one shard again, but each shard repeats the vocabulary.
    const std::size_t count = slot.documents <= 100    ? 1
                              : slot.documents <= 1000 ? 4
                                                       : Library::kBuckets;
    if (slot.parts.size() != count) slot.parts.assign(count, nullptr);
    for (std::size_t at = 0; at < count; ++at) {
      if (!slot.parts[at]) slot.parts[at] = std::make_shared<Part>(slot.audience, at, count);
      parts.push_back(slot.parts[at]);
    }
  }
  return parts;
}

View ShardCache::view_for(const Reader& reader, const CallContext& context) {
  std::vector<std::shared_ptr<const Shard>> shards;
  for (const std::shared_ptr<Part>& part : parts_for(reader, context)) {
    const auto lock = lock_or_give_up(part->mutex, context);
    if (!part->shard) part->shard = std::make_shared<const Shard>(build(*part, context));
    shards.push_back(part->shard);
  }
  return View(std::move(shards));
}

}  // namespace assay::documents
