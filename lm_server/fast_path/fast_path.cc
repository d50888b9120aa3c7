#include "fast_path/fast_path.h"

#include <algorithm>
#include <chrono>

namespace morphlm {

void FastPath::offer(const std::string& name, std::shared_ptr<Answers> current, std::shared_ptr<Answers> retired) {
  Versions versions{std::move(current), std::move(retired)};
  const std::lock_guard lock(mutex_);
  std::swap(models_[name], versions);  // the old ones are unmapped after the lock is released
}

bool FastPath::answer(const char* method, const char* request, size_t size, double waited, Reply reply, void* call) try {
  const std::string_view name = method;
  std::string out;
  bool answered = false;
  if (name == "StreamNgrams" || name == "ScoreNgrams") answered = answer_as<NgramsRequest>(method, {request, size}, waited, out);
  if (name == "ScoreSentences") answered = answer_as<SentencesRequest>(method, {request, size}, waited, out);
  if (answered) reply(call, out.data(), out.size());
  return answered;
} catch (const std::exception&) {  // Python meets the same failure, and reports it
  return false;
}

template <class Kind>
bool FastPath::answer_as(const char* method, std::string_view message, double waited, std::string& out) {
  const auto start = std::chrono::steady_clock::now();
  const std::optional<Kind> request = Kind::parse(message);
  if (!request) return false;
  const std::string_view name = request->model.empty() ? only_ : request->model;
  const std::shared_ptr<Answers> answers = find(name, request->version);
  const auto lookups = answers ? answers->answer(*request, out) : std::nullopt;
  if (!lookups) return false;
  hits_ += lookups->hits;
  misses_ += lookups->misses;
  latencies.record(method, std::string(name), waited + std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return true;
}

std::shared_ptr<Answers> FastPath::find(std::string_view name, std::string_view version) {
  const std::lock_guard lock(mutex_);
  const auto found = models_.find(name);
  if (found == models_.end()) return nullptr;
  const auto& [current, retired] = found->second;
  if (version.empty() || (current && current->version == version)) return current;
  return retired && retired->version == version ? retired : nullptr;
}

}  // namespace morphlm
