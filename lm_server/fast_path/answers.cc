#include "fast_path/answers.h"

#include <algorithm>
#include <future>
#include <numeric>
#include <utility>

#include "core/engine/clean_text.h"
#include "fast_path/reserved_threads.h"
#include "fast_path/wire.h"

namespace morphlm {
namespace {

constexpr size_t kMaxBatch = 100'000;  // MAX_BATCH of morphlm/client/protocol.py
constexpr size_t kBytesForACore = 4000;  // of sentences: about a millisecond, many times the start of a thread

bool asks_for_unk(const Runs& ngrams) {
  return std::any_of(ngrams.ends.begin(), ngrams.ends.end(), [&](size_t end) { return ngrams.words[end - 1] == "<unk>"; });
}

}  // namespace

std::optional<NgramsRequest> NgramsRequest::parse(std::string_view message) {
  NgramsRequest request;
  auto& [words, ends] = request.ngrams;
  words.reserve(message.size() / 4);
  size_t end = 0;
  wire::Reader in(message);
  while (in.has_more()) {
    switch (in.number()) {
      case wire::bytes(1): request.model = in.text(); break;
      case wire::bytes(2): request.version = in.text(); break;
      case wire::bytes(3): words.push_back(in.bytes()); break;
      case wire::bytes(4):
        for (wire::Reader lengths(in.bytes()); lengths.has_more();) {
          const size_t length = lengths.number();
          if (!length || ends.size() == kMaxBatch) return {};
          ends.push_back(end += length);
        }
        break;
      case wire::number(5): request.unk_as_word = in.number(); break;
      default: return {};
    }
  }
  if (!in.is_sound() || end != words.size()) return {};
  return request;
}

std::optional<SentencesRequest> SentencesRequest::parse(std::string_view message) {
  SentencesRequest request;
  wire::Reader in(message);
  while (in.has_more()) {
    switch (in.number()) {
      case wire::bytes(1): request.model = in.text(); break;
      case wire::bytes(2): request.version = in.text(); break;
      case wire::bytes(3): request.sentences.push_back(in.text()); break;
      case wire::bytes(4): request.prepared.push_back(in.bytes()); break;
      case wire::number(5): request.no_bos = in.number(); break;
      case wire::number(6): request.no_eos = in.number(); break;
      case wire::number(7): request.tokens = in.number(); break;
      case wire::number(9): request.text_revision = in.number(); break;
      default: return {};
    }
    if (request.sentences.size() + request.prepared.size() > kMaxBatch) return {};
  }
  if (!in.is_sound() || (!request.sentences.empty() && !request.prepared.empty())) return {};
  return request;
}

std::optional<Answers::Lookups> Answers::answer(const NgramsRequest& request, std::string& out) {
  if (!request.unk_as_word && model_->is_open() && asks_for_unk(request.ngrams)) return {};
  const ReservedThreads thread(cores_, 1);
  const TokenScores scores = model_->score_ngrams(request.ngrams);
  std::string unknown;
  for (size_t i = 0; i < scores.oov.size(); ++i) {
    if (scores.oov[i]) wire::put_number(unknown, i);
  }
  wire::put_bytes(out, 1, version);
  wire::put_list(out, 2, scores.log10);
  wire::put_bytes(out, 3, unknown);
  return Lookups();
}

std::optional<Answers::Lookups> Answers::answer(const SentencesRequest& request, std::string& out) {
  const bool plain = !request.sentences.empty();
  const std::vector<std::string_view>& sentences = plain ? request.sentences : request.prepared;
  if (!request.prepared.empty() && std::max(request.text_revision, 1u) < uint32_t(model_->text().revision)) return {};
  if (plain) {
    if (model_->text().has_options()) return {};
    const bool cleans = model_->text().cleans();
    if (cleans && !std::all_of(sentences.begin(), sentences.end(), is_surely_clean)) return {};
  }
  size_t bytes = 0;
  for (const std::string_view sentence : sentences) bytes += sentence.size();
  const ReservedThreads threads(cores_, std::min(sentences.size(), bytes / kBytesForACore));
  std::vector<std::pair<TokenScores, Lookups>> parts(threads.count());
  const auto score = [&](size_t part) {
    const auto bound = [&](size_t at) { return sentences.begin() + at * sentences.size() / parts.size(); };
    parts[part].first = model_->score_sentences({bound(part), bound(part + 1)}, !request.no_bos, !request.no_eos);
  };
  std::vector<std::future<void>> others;
  for (size_t part = 1; part < parts.size(); ++part) others.push_back(std::async(score, part));
  score(0);
  for (auto& other : others) other.get();

  TokenScores tokens;
  std::vector<double> totals;
  std::string counts;
  Lookups lookups;
  for (const auto& [scores, of_part] : parts) {
    int64_t start = 0;
    for (const int64_t end : scores.ends) {
      totals.push_back(std::accumulate(scores.log10.begin() + start, scores.log10.begin() + end, 0.0));
      if (request.tokens) wire::put_number(counts, end - start);
      start = end;
    }
    lookups.hits += of_part.hits;
    lookups.misses += of_part.misses;
    if (!request.tokens) continue;
    tokens.log10.insert(tokens.log10.end(), scores.log10.begin(), scores.log10.end());
    tokens.oov.insert(tokens.oov.end(), scores.oov.begin(), scores.oov.end());
  }
  wire::put_bytes(out, 1, version);
  wire::put_list(out, 2, totals);
  wire::put_bytes(out, 3, counts);
  wire::put_list(out, 4, tokens.log10);
  wire::put_list(out, 5, tokens.oov);
  return lookups;
}

}  // namespace morphlm
