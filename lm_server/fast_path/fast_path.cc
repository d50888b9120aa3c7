#include "fast_path/fast_path.h"

#include <algorithm>
#include <chrono>

namespace morphlm {

void FastPath::route(const std::string& name, std::shared_ptr<Answers> current, std::shared_ptr<Answers> retired) {
  Versions versions{std::move(current), std::move(retired)};
  const std::lock_guard lock(mutex_);
  std::swap(models_[name], versions);  // the old ones are unmapped after the lock is released
}

bool FastPath::answer(std::string_view method, std::string_view request, double waited, std::string& out) noexcept try {
  if (method == "StreamNgrams" || method == "ScoreNgrams") return answer_as<NgramsRequest>(method, request, waited, out);
  return method == "ScoreSentences" && answer_as<SentencesRequest>(method, request, waited, out);
} catch (const std::exception&) {  // Python meets the same failure, and reports it
  return false;
}

template <class Kind>
bool FastPath::answer_as(std::string_view method, std::string_view message, double waited, std::string& out) {
  const auto start = std::chrono::steady_clock::now();
  const std::optional<Kind> request = Kind::parse(message);
  if (!request) return false;
  const std::string_view name = request->model.empty() ? only_ : request->model;
  const std::shared_ptr<Answers> answers = find(name, request->version);
  const auto lookups = answers ? answers->answer(*request, out) : std::nullopt;
  if (!lookups) return false;
  hits_ += lookups->hits;
  misses_ += lookups->misses;
  count(method, name, waited + std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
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

void FastPath::count(std::string_view method, std::string_view model, double seconds) {
  const std::lock_guard lock(mutex_);
  auto found = times_.find(model);
  if (found == times_.end()) found = times_.try_emplace(std::string(model)).first;
  std::vector<Times>& all = found->second;
  auto times = std::find_if(all.begin(), all.end(), [&](const Times& each) { return each.method == method; });
  if (times == all.end()) {
    times = all.insert(all.end(), {std::string(method), std::string(model), std::vector<uint64_t>(bounds_.size() + 1)});
  }
  ++times->counts[std::lower_bound(bounds_.begin(), bounds_.end(), seconds) - bounds_.begin()];
  times->seconds += seconds;
}

std::vector<FastPath::Times> FastPath::times() {
  const std::lock_guard lock(mutex_);
  std::vector<Times> all;
  for (const auto& [model, times] : times_) all.insert(all.end(), times.begin(), times.end());
  return all;
}

bool FastPath::answer_for_front(void* self, const char* method, const char* request, size_t size, double waited,
                              Shortcut::Put put, void* place) {
  std::string out;
  if (!static_cast<FastPath*>(self)->answer(method, {request, size}, waited, out)) return false;
  put(place, out.data(), out.size());
  return true;
}

}  // namespace morphlm
