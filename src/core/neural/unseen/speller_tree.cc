#include "core/neural/unseen/speller_tree.h"

#include <stdexcept>

#include "core/file/mapping.h"

namespace morphlm {

std::vector<SpellerTwig> speller_tree(const SpellerNode* nodes, size_t size) {
  std::vector<SpellerTwig> tree;
  for (const SpellerNode* node = nodes; node + 1 < nodes + size; ++node) {
    const uint32_t back_off = node->letter || node == nodes ? node->back_off : node->suffix;
    if (node->letter >= SpellerTwig::kIsLastChild || back_off > UINT8_MAX) {
      throw std::invalid_argument("a speller has too many letters or endings");
    }
    tree.push_back({node->letter, node->cost, static_cast<uint8_t>(back_off)});
  }
  for (size_t at = 0; at < tree.size(); ++at) {
    if (nodes[at].children == nodes[at + 1].children) continue;
    tree[at].letter |= SpellerTwig::kHasChildren;
    tree.at(nodes[at + 1].children - 1).letter |= SpellerTwig::kIsLastChild;
  }
  return tree;
}

std::vector<SpellerNode> linked_nodes(const SpellerTwig* tree, size_t size) {
  const auto require = [](bool sound) {
    if (!sound) throw std::invalid_argument("its speller is not an automaton");
  };
  require(size > 0 && size < UINT32_MAX);
  std::vector<SpellerNode> nodes;
  nodes.reserve(size + 1);
  prefer_huge_pages(nodes.data(), (size + 1) * sizeof(SpellerNode));
  nodes.push_back({0, 0, 0, tree[0].cost, tree[0].back_off});
  for (size_t parent = 0; parent < size; ++parent) {
    require(parent < nodes.size());
    nodes[parent].children = nodes.size();
    if (!(tree[parent].letter & SpellerTwig::kHasChildren)) continue;
    require(!parent || nodes[parent].letter);

    // A child's suffix is among the children of its parent's suffix, which are in the same order.
    const uint32_t shorter = nodes[parent].suffix;
    uint32_t suffix = parent ? nodes[shorter].children : 0;
    for (bool is_last = false; !is_last;) {
      require(nodes.size() < size);
      const SpellerTwig twig = tree[nodes.size()];
      const uint16_t letter = twig.letter % SpellerTwig::kIsLastChild;
      is_last = twig.letter & SpellerTwig::kIsLastChild;
      if (!letter) {
        nodes.push_back({0, twig.back_off, letter, twig.cost, 0});
        continue;
      }
      if (parent) {
        const uint32_t end = nodes[shorter + 1].children;
        while (suffix < end && nodes[suffix].letter != letter) ++suffix;
        require(suffix < end);
      }
      nodes.push_back({0, suffix, letter, twig.cost, twig.back_off});
    }
  }
  nodes.push_back({static_cast<uint32_t>(size), 0, 0, 0, 0});
  return nodes;
}

}  // namespace morphlm
