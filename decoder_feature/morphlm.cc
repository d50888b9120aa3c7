// The part of the C interface that opens models, and joins spans of words.
#include "core/engine/open.h"
#include "core/engine/terms/term_list.h"
#include "core/search/memory_sources.h"
#include "core/search/spans.h"
#include "core/search/term_sources.h"
#include "interface.h"
#include "library_host.h"
#include "served.h"
#include "unicode.h"

struct morphlm_search : morphlm::SpanSearch {
  using SpanSearch::SpanSearch;
};

namespace {

static_assert(sizeof(morphlm_item) == sizeof(morphlm::SpanItem) && offsetof(morphlm_item, word) == offsetof(morphlm::SpanItem, word));
static_assert(MORPHLM_BOS == morphlm::kBeginNumber && MORPHLM_EOS == morphlm::kEndNumber);

const morphlm::SpanItem* spans_of(const morphlm_item* items) { return reinterpret_cast<const morphlm::SpanItem*>(items); }

using morphlm::guarded;

std::shared_ptr<morphlm::ScoreSources> open_sources(const std::string& model) {
  if (model.find("://") == std::string::npos) {
    morphlm::LibraryHost host;
    return morphlm::sources_of(morphlm::open(model, host, {std::make_shared<morphlm::FloatCache>()}));
  }
#ifdef MORPHLM_GRPC
  return morphlm::open_served(model);
#else
  throw std::runtime_error(model + ": this plug-in was built without gRPC, so it opens only files. Install "
                                   "gRPC's C++ library and run `morphlm plugin` again.");
#endif
}

}  // namespace

morphlm_model* morphlm_open(const char* model) {
  return guarded([&] { return new morphlm_model{open_sources(model)}; });
}

void morphlm_close(morphlm_model* model) { delete model; }

size_t morphlm_state_size(const morphlm_model* model) { return morphlm::SpanSearch::state_size(model->sources->order()); }

morphlm_model* morphlm_with_terms(morphlm_model* model, const char* list, size_t length) {
  return guarded([&] {
    const morphlm::SharedModel plain = morphlm::underlying(model->sources->language_model());
    const auto terms = morphlm::spelt_for(*plain, morphlm::read_term_list({list, length}), morphlm::respell);
    return new morphlm_model{morphlm::with_terms(model->sources, *plain, terms), model->document, model->text};
  });
}

morphlm_model* morphlm_with_memory(morphlm_model* model) {
  return guarded([&] {
    const auto sources = std::make_shared<morphlm::MemorySources>(model->sources);
    return new morphlm_model{sources, sources->document, sources->language_model()->text()};
  });
}

int morphlm_remember(morphlm_model* model, const char* sentence, size_t length) {
  return guarded([&] {
    if (!model->document) throw std::invalid_argument("the model has no memory. Make one with morphlm_with_memory.");
    std::string words;
    std::string_view rest(sentence, length);
    for (auto word = morphlm::take_word(rest); !word.empty(); word = morphlm::take_word(rest)) {
      words += morphlm::respell(word, model->text) + ' ';
    }
    model->document->remember(words);
    return 1;
  });
}

morphlm_search* morphlm_begin(morphlm_model* model) {
  return guarded([&] { return new morphlm_search(model->sources, morphlm::respell); });
}

void morphlm_end(morphlm_search* search) { delete search; }

morphlm_word morphlm_lookup(morphlm_search* search, const char* spelling, size_t length) {
  return guarded([&] { return search->look_up({spelling, length}); });
}

int morphlm_join(morphlm_search* search, const morphlm_item* items, size_t count, void* state, morphlm_score* score) {
  return guarded([&] {
    const auto [log10, estimate, oov] = search->join(spans_of(items), count, state);
    *score = {log10, estimate, oov};
    return 1;
  });
}

int morphlm_expect(morphlm_search* search, const morphlm_item* items, size_t count) {
  return guarded([&] {
    search->expect(spans_of(items), count);
    return 1;
  });
}

const char* morphlm_error() { return morphlm::last_error.c_str(); }
