// One version of a served model. It has the vocabulary, and asks the server for all else. It draws no unseen words.
#pragma once

#include <unordered_map>

#include "connection.h"
#include "core/engine/language_model.h"

namespace morphlm {

constexpr size_t kRequestBytes = size_t{192} << 10;  // which also keeps below the limit on the number of n-grams
// During a replacement only some replicas have a version, and each try goes to the next.
constexpr int kReplicaTries = 16;

class ServedModel : public LanguageModel {
 public:
  struct Vocabulary {
    std::string version;
    std::vector<std::string> words;
    std::unordered_map<uint64_t, float> unigrams;  // by the hash of the word
    float unseen = 0;                              // NaN if the model is open
  };

  // Null if the replica that answers lacks the described version.
  static std::shared_ptr<const ServedModel> read(std::shared_ptr<Connection> connection, const v1::Description& description);

  ServedModel(std::shared_ptr<Connection> connection, const v1::Description& description, Vocabulary vocabulary);

  WordList vocabulary() const override { return {vocabulary_, &vocabulary_->words}; }
  bool knows(std::string_view word) const override { return vocabulary_->unigrams.count(hash_bytes(word)); }
  TokenScores score_ngrams(const Runs& ngrams) const override;
  std::vector<float> novelty(const Runs& histories, const WordList& besides) const override;
  Distributions distributions(const Runs& histories) const override;

  Connection& connection() const { return *connection_; }
  const Vocabulary& listed() const { return *vocabulary_; }

  // A request to this version, with no n-grams yet.
  v1::NgramsRequest ngrams_request(bool unk_as_word) const;
  v1::NgramScores answer_to(const v1::NgramsRequest& request) const;

 private:
  template <class Request, class Answer>
  Answer ask(grpc::Status (Connection::Stub::*method)(grpc::ClientContext*, const Request&, Answer*), const Request& request) const;
  TokenScores score(v1::NgramsRequest request, const Runs& ngrams) const;

  const std::shared_ptr<Connection> connection_;
  const std::shared_ptr<const Vocabulary> vocabulary_;
};

}  // namespace morphlm
