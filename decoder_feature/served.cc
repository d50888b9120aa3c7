// The back end for a model behind `morphlm serve`. The vocabulary is read once a version, so words and estimates
// cost no call, but for the estimate of a word that an open model has to spell.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "backend.h"
#include "connection.h"

namespace morphlm {
namespace {

constexpr size_t kScoreBytes = size_t{64} << 20;  // a miss costs a call, so collisions must be rare
constexpr size_t kRequestBytes = size_t{512} << 10;  // which also keeps below the limit on the number of n-grams
// During a replacement only some replicas have a version, and each try goes to the next.
constexpr int kReplicaTries = 16;
constexpr int kRestarts = 4;  // with the current version, when no replica has the one that was described

struct Vocabulary {
  std::string version;
  size_t order = 0;
  std::unordered_map<uint64_t, float> unigrams;  // by Word::key
  float unseen = 0;  // NaN if the model is open
};

class ServedSource : public Source {
 public:
  ServedSource(Connection& connection, std::shared_ptr<const Vocabulary> vocabulary, size_t order)
      : connection_(connection), vocabulary_(std::move(vocabulary)), order_(order) {
    request_.set_model(connection.model());
    request_.set_version(vocabulary_->version);
    request_.set_unk_as_word(true);
  }

  uint64_t version() const override { return hash_bytes(vocabulary_->version); }

  Lexeme look_up(std::string_view spelling) const override {
    const Word word{Word::kUnseen, hash_bytes(spelling), spelling};
    const auto found = vocabulary_->unigrams.find(word.key);
    const bool oov = found == vocabulary_->unigrams.end();
    return {word, oov ? vocabulary_->unseen : found->second, oov};
  }

  float estimate(const Word& word) override {
    request_.clear_words();
    request_.clear_lengths();
    request_.add_words(word.spelling.data(), word.spelling.size());
    request_.add_lengths(1);
    ask();
    return answer_.log10(0);
  }

  void score(const Lexicon& lexicon, const std::vector<Ngram>& ngrams, float* scores) override {
    for (auto ngram = ngrams.begin(); ngram != ngrams.end();) {
      request_.clear_words();
      request_.clear_lengths();
      for (size_t bytes = 0; ngram != ngrams.end() && bytes < kRequestBytes;) bytes += append(lexicon, *ngram++);
      ask();
      scores = std::copy(answer_.log10().begin(), answer_.log10().end(), scores);
    }
  }

 private:
  // Returns about the bytes that it takes.
  size_t append(const Lexicon& lexicon, const Ngram& ngram) {
    size_t first = 0, bytes = 0;
    while (ngram[first + 1] == MORPHLM_BOS) ++first;  // the service takes one <s> for all the padding
    for (size_t j = first; j < order_; ++j) {
      const std::string_view spelling = lexicon[ngram[j]].word.spelling;
      request_.add_words(spelling.data(), spelling.size());
      bytes += spelling.size() + 4;
    }
    request_.add_lengths(order_ - first);
    return bytes;
  }

  void ask() {
    if (!stream_) stream_.emplace(connection_);
    bool answered = stream_->ask(request_, answer_);
    // While replicas take up a new version one by one, the next may still or already have this search's.
    for (int tries = 0; !answered || answer_.version() != request_.version(); ++tries, answered = true) {
      if (tries == kReplicaTries) connection_.fail("the model was replaced in the middle of a sentence");
      stream_.reset();
      connection_.call([&](auto& stub, auto& context) { return stub.ScoreNgrams(&context, request_, &answer_); });
    }
    if (answer_.log10_size() != request_.lengths_size()) connection_.fail("the server's answer is incomplete");
  }

  Connection& connection_;
  const std::shared_ptr<const Vocabulary> vocabulary_;
  const size_t order_;
  std::optional<NgramStream> stream_;
  v1::NgramsRequest request_;
  v1::NgramScores answer_;
};

class ServedBackend : public Backend {
 public:
  explicit ServedBackend(const std::string& address)
      : Backend(kScoreBytes), connection_(address), order_(std::max<size_t>(current()->order, 2)) {
    if (order_ <= kMaxOrder) return;
    connection_.fail("the model's order is " + std::to_string(order_) + ", and a decoder takes orders up to " +
                     std::to_string(kMaxOrder));
  }

  size_t order() const override { return order_; }
  bool is_distant() const override { return true; }

  std::unique_ptr<Source> source() override {
    std::shared_ptr<const Vocabulary> vocabulary = current();
    if (vocabulary->order > order_) connection_.fail("the model was replaced by one of a higher order. Start again.");
    return std::make_unique<ServedSource>(connection_, std::move(vocabulary), order_);
  }

 private:
  std::shared_ptr<const Vocabulary> current() {
    for (int restarts = 0; restarts < kRestarts; ++restarts) {
      v1::ModelRequest request;
      request.set_model(connection_.model());
      v1::Description description;
      connection_.call([&](auto& stub, auto& context) { return stub.Describe(&context, request, &description); });
      request.set_version(description.version());
      const std::lock_guard lock(mutex_);
      if (vocabulary_ && vocabulary_->version == description.version()) return vocabulary_;
      for (int tries = 0; tries < kReplicaTries; ++tries) {
        if (auto found = read_vocabulary(request, description)) return vocabulary_ = std::move(found);
      }
    }
    connection_.fail("its replicas serve different models");
  }

  // Null if the replica that answers lacks the version.
  std::shared_ptr<const Vocabulary> read_vocabulary(const v1::ModelRequest& request, const v1::Description& description) {
    const auto vocabulary = std::make_shared<Vocabulary>();
    connection_.call([&](auto& stub, auto& context) {
      *vocabulary = {"", description.order(), {}, 0};
      const auto chunks = stub.ReadVocabulary(&context, request);
      for (v1::VocabularyChunk chunk; chunks->Read(&chunk);) {
        vocabulary->version = chunk.version();
        if (chunk.version() != request.version()) context.TryCancel();
        vocabulary->unseen = description.open_vocabulary() ? NAN : chunk.unseen_log10();
        for (int i = 0; i < std::min(chunk.words_size(), chunk.log10_size()); ++i) {
          vocabulary->unigrams.emplace(hash_bytes(chunk.words(i)), chunk.log10(i));
        }
      }
      const grpc::Status status = chunks->Finish();
      return vocabulary->version.empty() || vocabulary->version == request.version() ? status : grpc::Status::OK;
    });
    return vocabulary->version == request.version() ? vocabulary : nullptr;
  }

  Connection connection_;
  std::mutex mutex_;
  std::shared_ptr<const Vocabulary> vocabulary_;
  const size_t order_;  // a state cannot be empty, so a model of order 1 is given a word of history that it ignores
};

}  // namespace

std::shared_ptr<Backend> open_served(const std::string& address) { return std::make_shared<ServedBackend>(address); }

}  // namespace morphlm
