// Chooses among the copies of a kernel source, one per instruction set.
#pragma once

namespace morphlm {

enum class Isa { kPortable, kAvx2, kAvx512 };

// The widest set that this processor has, or the one that MORPHLM_ISA names. Chosen once.
// Throws std::runtime_error if the variable names a set that is unknown or that the processor lacks.
Isa isa();
const char* isa_name();

// Whether that set is AVX-512, and scoring may use its dot products of bytes. MORPHLM_ISA=avx512bw leaves those out.
bool has_vnni();

template <class Table>
const Table& for_isa(const Table& portable, const Table& avx2, const Table& avx512) {
  const Table* const tables[] = {&portable, &avx2, &avx512};
  return *tables[static_cast<int>(isa())];
}

}  // namespace morphlm

// Declares the table `name` that each copy of a kernel source defines, and `name()`, which returns the chosen one.
// `widest` is the table for AVX-512.
#define MORPHLM_DECLARE_KERNELS(Table, name) MORPHLM_DECLARE_KERNELS_WITH(Table, name, avx512::name)
#define MORPHLM_DECLARE_KERNELS_WITH(Table, name, widest)                 \
  namespace portable { extern const Table name; }                         \
  namespace avx2 { extern const Table name; }                             \
  namespace avx512 { extern const Table name; }                           \
  namespace vnni { extern const Table name; }                             \
  inline const Table& name() {                                            \
    static const Table& chosen = MORPHLM_CHOOSE_KERNELS(name, (widest));  \
    return chosen;                                                        \
  }
#if defined(__x86_64__)
#define MORPHLM_CHOOSE_KERNELS(name, widest) for_isa(portable::name, avx2::name, widest)
#else
#define MORPHLM_CHOOSE_KERNELS(name, widest) for_isa(portable::name, portable::name, portable::name)
#endif
