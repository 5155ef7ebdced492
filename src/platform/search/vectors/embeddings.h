#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/http/address.h"
#include "base/ttl_cache.h"
#include "platform/search/query.h"
#include "platform/store/store.h"

namespace assay::search {

using Vector = std::vector<float>;  // Of length 1.

// The vectors of one index's documents, as far as they are known.
struct DocumentVectors {
  std::timed_mutex mutex;
  std::vector<Vector> vectors;
};

// Nearness of meaning, from an OpenAI-compatible embeddings endpoint. Documents' vectors are kept
// in the store. Thread-safe.
class Embeddings {
 public:
  struct Options {
    http::Address endpoint;
    std::string model;
    std::string key;
    float least_similarity = 0;
  };

  struct Documents {
    DocumentVectors& vectors;
    std::function<std::string(std::size_t)> text_of;
    Scores& scores;  // By words.
  };

  Embeddings(Options options, store::Store& store);

  // Adds nearness to the scores. If the endpoint fails or is slow, they stay as they are, and this
  // returns a warning.
  std::optional<std::string> blend(const std::string& query, std::span<const Documents> groups,
                                   const CallContext& context);

 private:
  std::vector<Vector> request(std::span<const std::string> texts, const CallContext& context) const;
  std::string key_of(const std::string& text) const;
  void complete(const Documents& documents, std::size_t dimensions, const CallContext& context);
  Scores similarities(const Vector& wanted, const Documents& documents, const CallContext& context);

  Options options_;
  store::Store& store_;
  TtlCache<Vector> queries_{60};
  TtlCache<std::string> failure_{5};
};

}  // namespace assay::search
