#include "core/file/packed/unpack.h"

#include <numeric>

#include "core/file/packed/parts.h"
#include "core/file/tables.h"
#include "core/neural/classes/network.h"
#include "core/neural/model.h"
#include "core/neural/unseen/speller_estimate.h"

namespace morphlm {
namespace {

class Unpacker {
 public:
  explicit Unpacker(ModelFile& file)
      : file_(file), shape_(Shape::read(file)), width_(shape_.width), span_(width_ + file.count<float>("hidden_biases")) {
    require(span_ % kWidthStep == 0 && span_ <= width_ + kMaxHidden);
  }

  void run() {
    softmax_vectors();
    words();
    biases();
    factors();
    const bool has_tree = file_.has("tree");
    const size_t context_width = has_tree ? kNarrowWidth : width_;
    matrix("context_factors", shape_.factors, context_width);
    matrix("output_factors", shape_.factors, width_);
    word_vectors("context", shape_.words + 1, context_width);
    word_vectors("output", shape_.words, width_);
    matrix("transforms", (shape_.order - 1) * span_, width_);
    if (has_tree) {
      wide_vectors();
    } else {
      projections();
    }
    if (span_ > width_) {
      matrix("hidden_outputs", span_ - width_, width_);
      pairs();
    }
    if (file_.has("packed.ngrams")) counts();
  }

 private:
  // A matrix that is being filled in.
  struct Rows {
    int8_t* values;
    float* scales;
    size_t width;

    void set(size_t row, const float* x) const {
      float peak = 1e-12f;
      for (size_t k = 0; k < width; ++k) peak = std::max(peak, std::fabs(x[k]));
      require(sane(peak));
      scales[row] = peak / 127;
      const float inverse = 127 / peak;
      int8_t* const out = values + row * width;
      for (size_t k = 0, stop = width; k < stop; ++k) out[k] = static_cast<int32_t>(x[k] * inverse + 128.5f) - 128;
    }
  };

  template <class Values>
  void add(const std::string& name, const Values& values) {
    std::copy(values.begin(), values.end(), file_.add<typename Values::value_type>(name, values.size()));
  }

  Rows add_matrix(const std::string& name, size_t rows, size_t width) {
    return {file_.add<int8_t>(name, rows * width), file_.add<float>(name + ".scales", rows), width};
  }

  Coder reader(const std::string& name) const { return Coder(file_.section("packed." + name)); }

  void add_lines(const std::string& name, const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += line + '\n';
    if (!text.empty()) text.pop_back();
    add(name, text);
  }

  // Those of the endings, and of the output layer's inner nodes. Each has a row for each of its biases.
  void softmax_vectors() {
    for (const auto& [name, content] : file_.sections()) {
      const size_t stem = name.rfind("_biases");
      if (stem == std::string::npos) continue;
      const std::string vectors = name.substr(0, stem) + "_vectors";
      if (file_.has("packed." + vectors)) matrix(vectors, content.size() / sizeof(float), width_);
    }
  }

  // Whatever the output layer, the sections "class_of" and "class_starts" tell which words have the same parent.
  void words() {
    PackedWords packed;
    Coder coder = reader("words");
    packed.code(coder, shape_.words, shape_.parents);
    if (file_.has("alphabet")) speller(packed.spellings);
    std::vector<uint32_t> order(shape_.words), parents, starts(shape_.parents + 1);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
      return std::pair(packed.parents[a], packed.counts[b]) < std::pair(packed.parents[b], packed.counts[a]);
    });
    std::vector<float> unigrams;
    double total = 0;
    for (const uint32_t i : order) {
      spellings_.push_back(std::move(packed.spellings[i]));
      counts_.push_back(packed.counts[i]);
      parents.push_back(packed.parents[i]);
      ++starts[packed.parents[i] + 1];
      unigrams.push_back(std::log10(std::max(counts_.back(), 1u)) + packed.unigrams[i] * PackedWords::kUnigramStep);
      total += std::pow(10.0, unigrams.back());
    }
    for (float& log10 : unigrams) log10 -= std::log10(total);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    add_lines("words", spellings_);
    add("counts", counts_);
    add("unigrams", unigrams);
    add("class_of", parents);
    add("class_starts", starts);

    spellings_.push_back("<s>");
    std::vector<uint64_t> hashes;
    for (const std::string& word : spellings_) hashes.push_back(hash_bytes(word));
    add("word_index", StringIndex::build(hashes));
    by_rank_.resize(shape_.words + 1);
    std::iota(by_rank_.begin(), by_rank_.end(), 0);
    std::stable_sort(by_rank_.begin(), by_rank_.end() - 1, [&](WordId a, WordId b) { return counts_[a] > counts_[b]; });
  }

  // The file's totals count kPackedUnflaggedCost for each word without a flagged letter. If no letter is flagged, that is
  // every word, and the cost cancels.
  void speller(const std::vector<std::string>& words) {
    const size_t letters = file_.count<uint32_t>("alphabet"), endings = file_.count<float>("ending_totals");
    const uint32_t* const alphabet = file_.array<uint32_t>("alphabet", letters);
    const SpellerRecipe recipe = file_.has("speller_recipe") ? *file_.array<SpellerRecipe>("speller_recipe", 1) : SpellerRecipe{};
    std::vector<SpellerNode> nodes = estimate_speller(words, alphabet, letters, recipe).nodes;
    if (file_.has("ending_groups")) {
      const std::string_view groups = file_.section("ending_groups");
      for (size_t at = 1; at + 1 < nodes.size(); ++at) {
        if (!nodes[at].letter) nodes[at].suffix = static_cast<uint8_t>(groups.at(nodes[at].suffix));
      }
    }
    if (std::any_of(alphabet, alphabet + letters, [](uint32_t letter) { return letter % 2; })) {
      nodes[0].cost = kPackedUnflaggedCost;
    } else {
      const float* const stored = file_.array<float>("ending_totals", endings);
      std::vector<float> ln_totals(stored, stored + endings);
      for (float& ln : ln_totals) ln += static_cast<float>(kPackedUnflaggedCost) / Speller::kCostsPerNat;
      add("ending_totals", ln_totals);
    }
    add("speller", nodes);
  }

  void biases() {
    std::vector<int32_t> steps(shape_.words);
    Coder coder = reader("output_biases");
    const uint32_t fineness = code_biases(coder, 0, steps, counts_.data());
    float* const out = file_.add<float>("output_biases", shape_.words);
    for (WordId w = 0; w < shape_.words; ++w) out[w] = steps[w] * bias_step(fineness, counts_[w]);
  }

  void factors() {
    std::vector<std::string> names;
    Coder coder = reader("factors");
    code_strings(coder, names, shape_.factors);
    std::vector<uint64_t> hashes;
    for (const std::string_view name : names) {
      require(!name.empty());
      hashes.push_back(Factors::hash(name[0], name.substr(1)));
    }
    add_lines("factors", names);
    add("factor_index", StringIndex::build(hashes));
  }

  // A row is its coded numbers, times the basis if there is one, plus whatever `add_rest(row, x)` adds.
  template <class AddRest>
  void matrix(const std::string& name, size_t rows, size_t width, AddRest add_rest) {
    const std::string basis_name = "packed." + name + ".basis";
    const Matrix basis = file_.has(basis_name) ? read_matrix(file_, basis_name, width, width) : Matrix{};
    const Panels turning(basis, nullptr, basis.values ? width : 0);
    const Rows out = add_matrix(name, rows, width);
    Coder coder = reader(name);
    RowCoder row_coder;
    alignas(64) int16_t numbers[kMaxWidth] = {};
    alignas(64) float x[kMaxWidth];
    for (size_t row = 0; row < rows; ++row) {
      const int level = row_coder.code(coder, 0, numbers, width);
      const Quantised coded{numbers, level ? RowCoder::step(level) : 0};
      if (level && basis.values) {
        kernels().affine(turning.map, &coded, 1, x);
      } else {
        for (size_t k = 0; k < width; ++k) x[k] = coded.scale * numbers[k];
      }
      add_rest(row, x);
      out.set(row, x);
    }
  }
  void matrix(const std::string& name, size_t rows, size_t width) {
    matrix(name, rows, width, [](size_t, float*) {});
  }

  static void add_row(const Matrix& matrix, size_t row, float weight, float* x) {
    const float scale = weight * matrix.scales[row];
    const int8_t* const values = matrix.values + row * matrix.width;
    for (size_t k = 0, stop = matrix.width; k < stop; ++k) x[k] += scale * values[k];
  }

  // The rest of a word's vector is the sum of its factors.
  void word_vectors(const std::string& side, size_t rows, size_t width) {
    const Factors finder(file_, shape_.factors);
    const Matrix factors = read_matrix(file_, side + "_factors", shape_.factors, width);
    std::vector<uint32_t> found;
    matrix(side + "_vectors", rows, width, [&](size_t row, float* x) {
      const float weight = finder.find(spellings_[row], found);
      for (const uint32_t factor : found) add_row(factors, factor, weight, x);
    });
  }

  // The rest of a wide word's vector is its narrow one.
  void wide_vectors() {
    const WordId* const words = file_.array<WordId>("wide_words", shape_.projected_words);
    const Matrix narrow = read_matrix(file_, "context_vectors", shape_.words + 1, kNarrowWidth);
    matrix("wide_vectors", shape_.projected_words, width_, [&](size_t row, float* x) {
      require(words[row] <= shape_.words);
      add_row(narrow, words[row], 1, x);
    });
  }

  void projections() {
    const size_t positions = shape_.order - 1;
    const Matrix q = read_matrix(file_, "context_vectors", shape_.words + 1, width_);
    const Panels projection(read_matrix(file_, "transforms", positions * span_, width_), nullptr, positions * span_);
    const Rows out = add_matrix("projected", shape_.projected_words * positions, span_);
    std::vector<uint32_t> row_of(shape_.words + 1, ClassNetwork::kNotProjected);
    std::vector<float> z(positions * span_);
    alignas(64) int16_t values[kMaxWidth];
    for (uint32_t row = 0; row < shape_.projected_words; ++row) {
      const WordId w = row ? by_rank_[row - 1] : shape_.words;
      row_of[w] = row;
      std::copy_n(q.values + w * width_, width_, values);
      const Quantised vector{values, q.scales[w]};
      kernels().affine(projection.map, &vector, 1, z.data());
      for (size_t j = 0; j < positions; ++j) out.set(row * positions + j, &z[j * span_]);
    }
    add("projected_row", row_of);
  }

  void pairs() {
    PackedTrie trie;
    Coder coder = reader("pairs");
    trie.code(coder, by_rank_.size());
    std::vector<uint64_t> hashes;
    std::vector<WordId> words;
    for (size_t node = by_rank_.size() + 1; node < trie.last.size(); ++node) {
      const WordId older = by_rank_[trie.last[trie.history[node]]], last = by_rank_[trie.last[node]];
      hashes.push_back(pair_hash(older, last));
      words.insert(words.end(), {older, last});
    }
    add("pair_words", words);
    add("pair_index", StringIndex::build(hashes));
    matrix("pair_vectors", hashes.size(), width_);
  }

  void counts() {
    PackedTrie trie;
    Coder coder = reader("ngrams");
    const size_t words = by_rank_.size();
    trie.code(coder, words);
    std::vector<int32_t> steps(trie.last.size());
    code_counts(coder, trie, steps);
    const auto place = [&](uint32_t node) -> uint32_t { return node > words ? node - 1 : by_rank_[node - 1]; };
    std::vector<NgramSlot> ngrams(trie.last.size() - 1);
    for (uint32_t node = 1; node < trie.last.size(); ++node) {
      NgramSlot& slot = ngrams[place(node)];
      slot.oldest = node > words ? ngrams[place(trie.history[node])].oldest : place(node);
      slot.suffix = node > words ? place(trie.suffix[node]) : kNoNode;
      const auto weight = [&](uint32_t child) { return std::exp(steps[child] * kCountStep); };
      double total = 1;
      for (uint32_t child = trie.children[node]; child < trie.children[node + 1]; ++child) total += weight(child);
      for (uint32_t child = trie.children[node]; child < trie.children[node + 1]; ++child) ngrams[child - 1].as_target = weight(child) / total;
      slot.as_history = std::max(1 / total, 1e-14);
    }
    add("ngrams", Counts::build(ngrams.data(), ngrams.size(), words));
  }

  ModelFile& file_;
  const Shape shape_;
  const size_t width_, span_;
  std::vector<std::string> spellings_;  // by id, with `<s>`
  std::vector<uint32_t> counts_;
  std::vector<WordId> by_rank_;
};

}  // namespace

ModelFile unpacked(ModelFile file) {
  try {
    if (file.has(ModelFile::kPacked)) Unpacker(file).run();
  } catch (const std::logic_error&) {
    file.damaged("it cannot be unpacked");
  }
  return file;
}

}  // namespace morphlm
