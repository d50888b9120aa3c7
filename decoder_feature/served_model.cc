#include "served_model.h"

#include <cmath>

namespace morphlm {
namespace {

constexpr size_t kFieldBytes = 2;  // that a word takes in a request, besides its spelling
constexpr size_t kBesidesBytes = size_t{2} << 20;
constexpr double kLeastLeft = 1e-9;  // of ν, where rounding would leave none

TextSettings settings_in(const v1::TextSettings& described) {
  if (!described.stored_json().empty()) return TextSettings::parse(described.stored_json(), "the served model");
  TextSettings settings;
  settings.lowercase = described.lowercase();
  settings.zero_digits = described.zero_digits();
  return settings;
}

}  // namespace

std::shared_ptr<const ServedModel> ServedModel::read(std::shared_ptr<Connection> connection, const v1::Description& description) {
  v1::ModelRequest request;
  request.set_model(connection->model());
  request.set_version(description.version());
  Vocabulary vocabulary;
  connection->call([&](auto& stub, auto& context) {
    vocabulary = {};
    const auto chunks = stub.ReadVocabulary(&context, request);
    for (v1::VocabularyChunk chunk; chunks->Read(&chunk);) {
      vocabulary.version = chunk.version();
      if (chunk.version() != request.version()) context.TryCancel();
      vocabulary.unseen = description.open_vocabulary() ? NAN : chunk.unseen_log10();
      for (int i = 0; i < std::min(chunk.words_size(), chunk.log10_size()); ++i) {
        vocabulary.unigrams.emplace(hash_bytes(chunk.words(i)), chunk.log10(i));
        vocabulary.words.push_back(chunk.words(i));
      }
    }
    const grpc::Status status = chunks->Finish();
    return vocabulary.version.empty() || vocabulary.version == request.version() ? status : grpc::Status::OK;
  });
  if (vocabulary.version != request.version()) return nullptr;
  return std::make_shared<ServedModel>(std::move(connection), description, std::move(vocabulary));
}

ServedModel::ServedModel(std::shared_ptr<Connection> connection, const v1::Description& description, Vocabulary vocabulary)
    : LanguageModel({"served", std::max<size_t>(description.order(), 1), description.open_vocabulary(), true,
                     settings_in(description.text()), hash_bytes(description.version())}),
      connection_(std::move(connection)),
      vocabulary_(std::make_shared<Vocabulary>(std::move(vocabulary))) {}

// While replicas take up a new version one by one, the next may still or already have this one.
template <class Request, class Answer>
Answer ServedModel::ask(grpc::Status (Connection::Stub::*method)(grpc::ClientContext*, const Request&, Answer*),
                        const Request& request) const {
  for (int tries = 0; tries < kReplicaTries; ++tries) {
    Answer answer;
    connection_->call([&](auto& stub, auto& context) { return (stub.*method)(&context, request, &answer); });
    if (answer.version() == vocabulary_->version) return answer;
  }
  connection_->fail("the model was replaced in the middle of a sentence");
}

v1::NgramsRequest ServedModel::ngrams_request(bool unk_as_word) const {
  v1::NgramsRequest request;
  request.set_model(connection_->model());
  request.set_version(vocabulary_->version);
  request.set_unk_as_word(unk_as_word);
  return request;
}

v1::NgramScores ServedModel::answer_to(const v1::NgramsRequest& request) const { return ask(&Connection::Stub::ScoreNgrams, request); }

TokenScores ServedModel::score(v1::NgramsRequest request, const Runs& ngrams) const {
  TokenScores scores;
  for (size_t next = 0; next < ngrams.size();) {
    request.clear_words();
    request.clear_lengths();
    for (size_t bytes = 0; next < ngrams.size() && bytes < kRequestBytes; ++next) {
      for (const std::string_view* word = ngrams.begin(next); word != ngrams.end(next); ++word) {
        request.add_words(word->data(), word->size());
        bytes += word->size() + kFieldBytes;
      }
      request.add_lengths(ngrams.end(next) - ngrams.begin(next));
      scores.oov.push_back(!knows(ngrams.end(next)[-1]));
      scores.ends.push_back(next + 1);
    }
    const v1::NgramScores answer = answer_to(request);
    if (answer.log10_size() != request.lengths_size()) connection_->fail("the server's answer is incomplete");
    scores.log10.insert(scores.log10.end(), answer.log10().begin(), answer.log10().end());
  }
  return scores;
}

TokenScores ServedModel::score_ngrams(const Runs& ngrams) const { return score(ngrams_request(true), ngrams); }

// If `besides` takes several requests, each takes its share off the whole.
std::vector<float> ServedModel::novelty(const Runs& histories, const WordList& besides) const {
  Runs ngrams;
  for (size_t h = 0; h < histories.size(); ++h) ngrams.add(histories.begin(h), histories.end(h), kUnknownWord, order());
  std::vector<std::vector<float>> parts;
  size_t next = 0;
  const size_t count = besides ? besides->size() : 0;
  do {
    v1::NgramsRequest request = ngrams_request(false);
    for (size_t bytes = 0; next < count && bytes < kBesidesBytes; ++next) {
      request.add_besides(besides->at(next));
      bytes += besides->at(next).size() + kFieldBytes;
    }
    parts.push_back(score(std::move(request), ngrams).log10);
  } while (next < count);
  if (parts.size() == 1) return parts[0];

  std::vector<float> log10 = score(ngrams_request(false), ngrams).log10;
  for (size_t h = 0; h < log10.size(); ++h) {
    double left = 1;
    for (const std::vector<float>& part : parts) left -= 1 - std::pow(10.0, part[h] - log10[h]);
    log10[h] += std::log10(std::max(left, kLeastLeft));
  }
  return log10;
}

Distributions ServedModel::distributions(const Runs& histories) const {
  const Distributions all(vocabulary(), histories.size());
  for (size_t h = 0; h < histories.size(); ++h) {
    v1::HistoryRequest request;
    request.set_model(connection_->model());
    request.set_version(vocabulary_->version);
    request.set_text_revision(text().revision);
    for (const std::string_view word : histories[h]) request.add_words(word.data(), word.size());
    const v1::VocabularyScores answer = ask(&Connection::Stub::ScoreVocabulary, request);
    if (size_t(answer.log10_size()) != all.words->size()) connection_->fail("the server's answer is incomplete");
    std::copy(answer.log10().begin(), answer.log10().end(), all.row(h));
  }
  return all;
}

}  // namespace morphlm
