// The C interface: hands each call on, and lets no exception out.
#pragma GCC visibility push(default)
#include "morphlm.h"
#pragma GCC visibility pop

#include <algorithm>
#include <string>

#include "search.h"

struct morphlm_model {
  std::shared_ptr<morphlm::Backend> backend;
};

struct morphlm_search : morphlm::Search {
  using Search::Search;
};

namespace {

thread_local std::string last_error;

template <class Call>
auto guarded(Call call) noexcept -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception& error) {
    last_error = error.what();
    std::replace(last_error.begin(), last_error.end(), '\n', ' ');
    return {};
  }
}

std::shared_ptr<morphlm::Backend> open_backend(const std::string& model) {
  if (model.find("://") == std::string::npos) return morphlm::open_local(model);
#ifdef MORPHLM_GRPC
  return morphlm::open_served(model);
#else
  throw std::runtime_error(model + ": this plug-in was built without gRPC, so it opens only files. Install "
                                   "gRPC's C++ library and run `morphlm plugin` again.");
#endif
}

}  // namespace

morphlm_model* morphlm_open(const char* model) {
  return guarded([&] { return new morphlm_model{open_backend(model)}; });
}

void morphlm_close(morphlm_model* model) { delete model; }

size_t morphlm_state_size(const morphlm_model* model) { return morphlm::Search::state_size(model->backend->order()); }

morphlm_search* morphlm_begin(morphlm_model* model) {
  return guarded([&] { return new morphlm_search(model->backend); });
}

void morphlm_end(morphlm_search* search) { delete search; }

morphlm_word morphlm_lookup(morphlm_search* search, const char* spelling, size_t length) {
  return guarded([&] { return search->look_up({spelling, length}); });
}

int morphlm_join(morphlm_search* search, const morphlm_item* items, size_t count, void* state, morphlm_score* score) {
  return guarded([&] { return *score = search->join(items, count, state), 1; });
}

int morphlm_expect(morphlm_search* search, const morphlm_item* items, size_t count) {
  return guarded([&] { return search->expect(items, count), 1; });
}

const char* morphlm_error() { return last_error.c_str(); }
