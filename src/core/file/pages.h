// Large blocks of memory, straight from the system.
#pragma once

#include <cstddef>
#include <memory>

namespace morphlm {

struct Unmap {
  size_t size;
  void operator()(char* address) const;
};

using Pages = std::unique_ptr<char, Unmap>;

// Those that are never touched stay unallocated. Throws std::bad_alloc.
Pages zeroed_pages(size_t size);

// For a large block that is yet to be written: fewer faults then, and fewer TLB misses later.
void prefer_huge_pages(void* block, size_t size);

}  // namespace morphlm
