#include "core/embeddings/skipgram.h"

#include <algorithm>
#include <vector>

#include "core/file/hash.h"

namespace morphlm {

void learn(const SkipGram& model, const int64_t* sentences, size_t count, float decay, uint64_t seed) {
  const WindowKernels& kernels = window_kernels();
  uint64_t draws = 0;
  auto random_below = [&](uint64_t limit) {
    ++draws;
    return (mix(seed, draws) >> 32) * limit >> 32;
  };
  auto row = [&](const Table& table, int32_t number) {
    return Row{table.values + number * model.width, decay * table.rates[number]};
  };

  std::vector<int32_t> kept;
  Window window;
  size_t noise = random_below(model.noise_size - kNegatives);
  auto context = [&](size_t j, size_t centre) {
    return row(model.contexts, j ? model.noise[noise + j - 1] : kept[centre]);
  };
  for (const int64_t* sentence = sentences; sentence < sentences + 2 * count; sentence += 2) {
    kept.clear();
    for (int64_t at = sentence[0]; at < sentence[1]; ++at) {
      const int32_t token = model.tokens[at];
      if (random_below(1 << 24) < model.keep_rates[token] * (1 << 24)) kept.push_back(model.row_of[token]);
    }
    if (kept.size() < 2) continue;
    const size_t last = kept.size() - 1;
    for (size_t centre = 0, settled = 0; centre <= last; ++centre) {
      const size_t reach = 1 + random_below(model.reach);  // so that near words count for more
      window.size = 0;
      for (size_t at = centre - std::min(centre, reach); at <= std::min(centre + reach, last); ++at) {
        if (at == centre) continue;
        window.words[window.size] = row(model.words, kept[at]);
        ++window.size;
      }
      for (size_t j = 0; j < kContexts; ++j) window.contexts[j] = context(j, centre);
      noise += kNegatives;
      if (noise + kNegatives > model.noise_size) noise = random_below(model.noise_size - kNegatives);
      for (size_t j = 0; j < kContexts; ++j) window.next_contexts[j] = context(j, std::min(centre + 1, last)).values;
      kernels.step(window, model.width);

      // A word goes back on the sphere once no later window can reach it.
      for (; model.normalise && settled <= last && (settled + model.reach <= centre || centre == last); ++settled) {
        kernels.normalise(row(model.words, kept[settled]).values, model.width);
      }
    }
  }
}

}  // namespace morphlm
