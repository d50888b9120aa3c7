// The vocabulary is read once a version, so words and estimates cost no call, but for the estimate of a word that an
// open model has to spell.
#include "served.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "connection.h"
#include "ngram_stream.h"

namespace morphlm {
namespace {

constexpr size_t kScoreBytes = size_t{64} << 20;  // a miss costs a call, so collisions must be rare
constexpr size_t kRequestBytes = size_t{192} << 10;  // which also keeps below the limit on the number of n-grams
// During a replacement only some replicas have a version, and each try goes to the next.
constexpr int kReplicaTries = 16;
constexpr int kRestarts = 4;  // with the current version, when no replica has the one that was described

struct Vocabulary {
  std::string version;
  size_t order = 0;
  std::unordered_map<uint64_t, float> unigrams;  // by the hash of the word
  float unseen = 0;  // NaN if the model is open
  TextSettings text = {};
  std::vector<std::string> words = {};
};

// These append in the encoding of Protocol Buffers. A field is a string or a packed list.
void put_number(std::string& message, size_t number) {
  for (; number >= 128; number >>= 7) message += static_cast<char>(number | 128);
  message += static_cast<char>(number);
}

void put_field(std::string& message, int field, std::string_view contents) {
  put_number(message, field << 3 | 2);
  put_number(message, contents.size());
  message += contents;
}

class ServedSource : public ScoreSource {
 public:
  ServedSource(Connection& connection, std::shared_ptr<const Vocabulary> vocabulary)
      : connection_(connection), vocabulary_(std::move(vocabulary)) {
    v1::NgramsRequest header;
    header.set_model(connection.model());
    header.set_version(vocabulary_->version);
    header.set_unk_as_word(true);
    header_ = header.SerializeAsString();
  }

  uint64_t version() const override { return hash_bytes(vocabulary_->version); }
  const TextSettings& text() const override { return vocabulary_->text; }

  Lexeme look_up(std::string_view spelling) override {
    const uint64_t key = hash_bytes(spelling);
    const auto found = vocabulary_->unigrams.find(key);
    const bool oov = found == vocabulary_->unigrams.end();
    return {spelling, key, oov ? vocabulary_->unseen : found->second, oov};
  }

  float estimate(const Lexeme& word) override {
    const size_t announced = std::exchange(announced_, 0);
    if (announced) {  // after a failure, `score` sends them anew
      receive();
      early_.assign(answer_.log10().begin(), answer_.log10().begin() + announced);
    }
    request_ = header_;
    put_field(request_, v1::NgramsRequest::kWordsFieldNumber, word.spelling);
    send("\1", 1);
    receive();
    return answer_.log10(0);
  }

  void announce(const Lexicon& lexicon, const Ngrams& ngrams) override {
    announced_ = send(lexicon, ngrams, 0);
  }

  void score(const Lexicon& lexicon, const Ngrams& ngrams, float* scores) override {
    std::copy(early_.begin(), early_.end(), scores);
    size_t done = early_.size();
    early_.clear();
    while (done < ngrams.size()) {
      const size_t count = announced_ ? announced_ : send(lexicon, ngrams, done);
      announced_ = 0;
      receive();
      std::copy_n(answer_.log10().begin(), count, scores + done);
      done += count;
    }
  }

 private:
  // Sends as many from `first` on as fit a request, and returns their number.
  size_t send(const Lexicon& lexicon, const Ngrams& ngrams, size_t first) {
    while (fields_.size() < lexicon.size()) {
      const std::string_view spelling = lexicon[fields_.size()].spelling;
      put_field(fields_.emplace_back(), v1::NgramsRequest::kWordsFieldNumber, spelling);
    }
    request_ = header_;
    std::string lengths;
    size_t next = first;
    for (; next < ngrams.size() && request_.size() < kRequestBytes; ++next) {
      for (const WordNumber* word = ngrams.begin(next); word != ngrams.end(next); ++word) request_ += fields_[*word];
      put_number(lengths, ngrams.end(next) - ngrams.begin(next));
    }
    send(lengths, next - first);
    return next - first;
  }

  void send(const std::string& lengths, size_t count) {
    put_field(request_, v1::NgramsRequest::kLengthsFieldNumber, lengths);
    asked_ = count;
    if (!stream_) stream_.emplace(connection_);
    stream_->send(request_);
  }

  void receive() {
    const std::string& version = vocabulary_->version;
    bool answered = stream_->receive(answer_);
    // While replicas take up a new version one by one, the next may still or already have this search's.
    for (int tries = 0; !answered || answer_.version() != version; ++tries) {
      if (tries == kReplicaTries) connection_.fail("the model was replaced in the middle of a sentence");
      stream_.reset();
      v1::NgramsRequest request;
      request.ParseFromString(request_);
      connection_.call([&](auto& stub, auto& context) { return stub.ScoreNgrams(&context, request, &answer_); });
      answered = true;
    }
    if (answer_.log10_size() != asked_) connection_.fail("the server's answer is incomplete");
  }

  Connection& connection_;
  const std::shared_ptr<const Vocabulary> vocabulary_;

  // Encoded fields, end to end, are an encoded message. So each word is encoded once, and a request only copies them.
  std::string header_, request_;
  std::vector<std::string> fields_;  // by WordNumber

  int asked_ = 0;             // n-grams in `request_`
  size_t announced_ = 0;      // n-grams that were sent for the next `score`
  std::vector<float> early_;  // or their scores, if they had to make way for an estimate
  v1::NgramScores answer_;
  std::optional<NgramStream> stream_;
};

class ServedSources : public ScoreSources {
 public:
  explicit ServedSources(const std::string& address) : connection_(address), order_(std::max<size_t>(current()->order, 2)) {}

  size_t order() const override { return order_; }
  bool is_distant() const override { return true; }
  std::shared_ptr<FloatCache> cache() override { return scores_; }

  Distributions unigrams() override {
    const std::shared_ptr<const Vocabulary> vocabulary = current();
    const Distributions all({vocabulary, &vocabulary->words}, 1);
    for (size_t w = 0; w < all.words->size(); ++w) all.row(0)[w] = vocabulary->unigrams.at(hash_bytes(vocabulary->words[w]));
    return all;
  }

  std::unique_ptr<ScoreSource> current_version() override {
    std::shared_ptr<const Vocabulary> vocabulary = current();
    if (vocabulary->order > order_) connection_.fail("the model was replaced by one of a higher order. Start again.");
    return std::make_unique<ServedSource>(connection_, std::move(vocabulary));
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
        vocabulary_ = read_vocabulary(request, description);
        if (vocabulary_) return vocabulary_;
      }
    }
    connection_.fail("its replicas serve different models");
  }

  TextSettings settings_in(const v1::TextSettings& described) {
    if (!described.stored_json().empty()) return TextSettings::parse(described.stored_json(), "the served model");
    TextSettings settings;
    settings.lowercase = described.lowercase();
    settings.zero_digits = described.zero_digits();
    return settings;
  }

  // Null if the replica that answers lacks the version.
  std::shared_ptr<const Vocabulary> read_vocabulary(const v1::ModelRequest& request, const v1::Description& description) {
    const auto vocabulary = std::make_shared<Vocabulary>();
    const TextSettings text = settings_in(description.text());
    connection_.call([&](auto& stub, auto& context) {
      *vocabulary = {"", description.order(), {}, 0, text};
      const auto chunks = stub.ReadVocabulary(&context, request);
      for (v1::VocabularyChunk chunk; chunks->Read(&chunk);) {
        vocabulary->version = chunk.version();
        if (chunk.version() != request.version()) context.TryCancel();
        vocabulary->unseen = description.open_vocabulary() ? NAN : chunk.unseen_log10();
        for (int i = 0; i < std::min(chunk.words_size(), chunk.log10_size()); ++i) {
          vocabulary->unigrams.emplace(hash_bytes(chunk.words(i)), chunk.log10(i));
          vocabulary->words.push_back(chunk.words(i));
        }
      }
      const grpc::Status status = chunks->Finish();
      return vocabulary->version.empty() || vocabulary->version == request.version() ? status : grpc::Status::OK;
    });
    return vocabulary->version == request.version() ? vocabulary : nullptr;
  }

  const std::shared_ptr<FloatCache> scores_ = std::make_shared<FloatCache>(kScoreBytes);
  Connection connection_;
  std::mutex mutex_;
  std::shared_ptr<const Vocabulary> vocabulary_;
  const size_t order_;
};

}  // namespace

std::shared_ptr<ScoreSources> open_served(const std::string& address) { return std::make_shared<ServedSources>(address); }

}  // namespace morphlm
