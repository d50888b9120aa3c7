// The vocabulary is read once a version, so words and estimates cost no call, but for the estimate of a word that an
// open model has to spell.
#include "served.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "ngram_stream.h"
#include "served_model.h"

namespace morphlm {
namespace {

constexpr size_t kScoreBytes = size_t{64} << 20;  // a miss costs a call, so collisions must be rare
constexpr int kRestarts = 4;  // with the current version, when no replica has the one that was described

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
  explicit ServedSource(std::shared_ptr<const ServedModel> model)
      : model_(std::move(model)), header_(model_->ngrams_request(true).SerializeAsString()) {}

  uint64_t version() const override { return model_->facts().fingerprint; }
  SharedModel language_model() const override { return model_; }

  Lexeme look_up(std::string_view spelling) override {
    const ServedModel::Vocabulary& listed = model_->listed();
    const uint64_t key = hash_bytes(spelling);
    const auto found = listed.unigrams.find(key);
    const bool oov = found == listed.unigrams.end();
    return {spelling, key, oov ? listed.unseen : found->second, oov};
  }

  float estimate(const Lexicon& lexicon, WordNumber word) override {
    const size_t announced = std::exchange(announced_, 0);
    if (announced) {  // after a failure, `score` sends them anew
      receive();
      early_.assign(answer_.log10().begin(), answer_.log10().begin() + announced);
    }
    request_ = header_;
    put_field(request_, v1::NgramsRequest::kWordsFieldNumber, lexicon[word].spelling);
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
    if (!stream_) stream_.emplace(model_->connection());
    stream_->send(request_);
  }

  void receive() {
    if (!stream_->receive(answer_) || answer_.version() != model_->listed().version) {
      stream_.reset();
      v1::NgramsRequest request;
      request.ParseFromString(request_);
      answer_ = model_->answer_to(request);
    }
    if (answer_.log10_size() != asked_) model_->connection().fail("the server's answer is incomplete");
  }

  const std::shared_ptr<const ServedModel> model_;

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
  explicit ServedSources(const std::string& address)
      : connection_(std::make_shared<Connection>(address)), order_(std::max<size_t>(current()->order(), 2)) {}

  size_t order() const override { return order_; }
  bool is_distant() const override { return true; }
  std::shared_ptr<FloatCache> cache() override { return scores_; }

  std::unique_ptr<ScoreSource> current_version() override {
    std::shared_ptr<const ServedModel> model = current();
    if (model->order() > order_) connection_->fail("the model was replaced by one of a higher order. Start again.");
    return std::make_unique<ServedSource>(std::move(model));
  }

 private:
  std::shared_ptr<const ServedModel> current() {
    for (int restarts = 0; restarts < kRestarts; ++restarts) {
      v1::ModelRequest request;
      request.set_model(connection_->model());
      v1::Description description;
      connection_->call([&](auto& stub, auto& context) { return stub.Describe(&context, request, &description); });
      const std::lock_guard lock(mutex_);
      if (model_ && model_->listed().version == description.version()) return model_;
      for (int tries = 0; tries < kReplicaTries; ++tries) {
        model_ = ServedModel::read(connection_, description);
        if (model_) return model_;
      }
    }
    connection_->fail("its replicas serve different models");
  }

  const std::shared_ptr<FloatCache> scores_ = std::make_shared<FloatCache>(kScoreBytes);
  const std::shared_ptr<Connection> connection_;
  std::mutex mutex_;
  std::shared_ptr<const ServedModel> model_;
  const size_t order_;
};

}  // namespace

std::shared_ptr<ScoreSources> open_served(const std::string& address) { return std::make_shared<ServedSources>(address); }

}  // namespace morphlm
