#include "core/file/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <new>

namespace morphlm {

void Unmap::operator()(char* address) const { munmap(address, size); }

Pages zeroed_pages(size_t size) {
  size = std::max<size_t>(size, 1);
  void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  prefer_huge_pages(pages, size);
  return {static_cast<char*>(pages), Unmap{size}};
}

void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePageBytes = 2 << 20;
  const size_t into_page = reinterpret_cast<uintptr_t>(block) % getpagesize();
  if (size >= kHugePageBytes) madvise(static_cast<char*>(block) - into_page, size + into_page, MADV_HUGEPAGE);
#endif
}

}  // namespace morphlm
