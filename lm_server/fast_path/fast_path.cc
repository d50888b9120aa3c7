#include "fast_path/fast_path.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <numeric>

#include "core/engine/clean_text.h"
#include "fast_path/protobuf.h"
#include "fast_path/requests.h"
#include "fast_path/reserved_threads.h"

namespace morphlm {
namespace {

constexpr size_t kBytesForAThread = 4000;  // of sentences: a neural model's millisecond, many times the start of a thread

// To an open model `<unk>` stands for all unseen words together, unless the request says otherwise.
bool needs_python(const LanguageModel& model, const NgramsRequest& request) {
  if (request.unk_as_word || !model.is_open()) return false;
  const auto& [words, ends] = request.ngrams;
  for (const size_t end : ends) {
    if (words[end - 1] == kUnknownWord) return true;
  }
  return false;
}

bool needs_python(const LanguageModel& model, const SentencesRequest& request) {
  const TextSettings& text = model.text();
  if (!request.prepared.empty()) return std::max<int64_t>(request.text_revision, 1) < text.revision;
  if (text.has_options()) return true;
  return text.cleans() && !std::all_of(request.sentences.begin(), request.sentences.end(), is_surely_clean);
}

// The fields of an NgramScores after its version.
std::string encoded_scores(const LanguageModel& model, const NgramsRequest& request, size_t cores) {
  const ReservedThreads this_thread(cores, 1);
  const TokenScores scores = model.score_ngrams(request.ngrams);
  std::string oov, out;
  for (size_t i = 0; i < scores.oov.size(); ++i) {
    if (scores.oov[i]) protobuf::put_varint(oov, i);
  }
  protobuf::put_packed(out, 2, scores.log10);
  protobuf::put_bytes(out, 3, oov);
  return out;
}

// The fields of a SentenceScores after its version, for some of the request's sentences.
std::string encoded_part(const LanguageModel& model, const SentencesRequest& request, const Words& sentences) {
  std::string out;
  if (!request.tokens) {
    protobuf::put_packed(out, 2, model.totals(sentences, request.bos, request.eos));
    return out;
  }
  const TokenScores scores = model.score_sentences(sentences, request.bos, request.eos);
  std::vector<double> totals;
  std::string counts;
  int64_t start = 0;
  for (const int64_t end : scores.ends) {
    totals.push_back(std::accumulate(scores.log10.begin() + start, scores.log10.begin() + end, 0.0));
    protobuf::put_varint(counts, end - start);
    start = end;
  }
  protobuf::put_packed(out, 2, totals);
  protobuf::put_bytes(out, 3, counts);
  protobuf::put_packed(out, 4, scores.log10);
  protobuf::put_packed(out, 5, scores.oov);
  return out;
}

// Each thread encodes a part. Encoded messages, end to end, are one message in which their lists are joined.
std::string encoded_scores(const LanguageModel& model, const SentencesRequest& request, size_t cores) {
  const Words& sentences = request.prepared.empty() ? request.sentences : request.prepared;
  size_t bytes = 0;
  for (const std::string_view sentence : sentences) bytes += sentence.size();
  const ReservedThreads threads(cores, std::min(sentences.size(), bytes / kBytesForAThread));
  const auto start_of = [&](size_t part) { return sentences.begin() + part * sentences.size() / threads.count(); };
  const auto encode = [&](size_t part) { return encoded_part(model, request, Words(start_of(part), start_of(part + 1))); };
  std::vector<std::future<std::string>> later_parts;
  for (size_t part = 1; part < threads.count(); ++part) later_parts.push_back(std::async(encode, part));
  std::string out = encode(0);
  for (auto& part : later_parts) out += part.get();
  return out;
}

}  // namespace

void FastPath::offer(const ModelVersion& current, const ModelVersion& retired) {
  Versions versions{std::make_shared<ModelVersion>(current), std::make_shared<ModelVersion>(retired)};
  const std::lock_guard lock(mutex_);
  std::swap(models_[current.name], versions);  // the old ones are freed after the lock is released
}

bool FastPath::answer(const char* method, const char* request, size_t size, double waited, Reply reply, void* call) try {
  const std::string_view name = method;
  std::string out;
  if (name == "StreamNgrams" || name == "ScoreNgrams") out = answer_to<NgramsRequest>(method, {request, size}, waited);
  if (name == "ScoreSentences") out = answer_to<SentencesRequest>(method, {request, size}, waited);
  if (out.empty()) return false;
  reply(call, out.data(), out.size());
  return true;
} catch (const std::exception&) {  // Python meets the same failure, and reports it
  return false;
}

template <class Request>
std::string FastPath::answer_to(const char* method, std::string_view message, double waited) {
  const auto start = std::chrono::steady_clock::now();
  const std::optional<Request> request = Request::parse(message);
  if (!request || request->size() > max_batch_) return {};
  const std::shared_ptr<const ModelVersion> found = find(request->model, request->version);
  if (!found || !found->model || needs_python(*found->model, *request)) return {};
  std::string out;
  protobuf::put_bytes(out, 1, found->version);
  out += encoded_scores(*found->model, *request, cores_);
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  latencies.record(method, found->name, waited + spent.count());
  return out;
}

std::shared_ptr<const ModelVersion> FastPath::find(std::string_view name, std::string_view version) {
  const std::lock_guard lock(mutex_);
  const auto found = name.empty() && models_.size() == 1 ? models_.begin() : models_.find(name);
  if (found == models_.end()) return nullptr;
  const auto& [current, retired] = found->second;
  return version == retired->version ? retired : current;
}

}  // namespace morphlm
