// Chooses among the copies of a kernel source, one per instruction set.
#pragma once

namespace morphlm {

enum class Isa { kPortable, kAvx2, kAvx512 };

// The widest set that this processor has, or the one that MORPHLM_ISA names. Chosen once.
// Throws std::runtime_error if the variable names a set that is unknown or that the processor lacks.
Isa isa();
const char* isa_name();

// Whether scoring may use one instruction for the dot product of four bytes: VNNI with AVX-512, or ARM's sdot.
// MORPHLM_ISA=avx512bw leaves VNNI out.
bool has_byte_dot();

template <class Table>
const Table& for_isa(const Table& portable, const Table& avx2, const Table& avx512) {
  const Table* const tables[] = {&portable, &avx2, &avx512};
  return *tables[static_cast<int>(isa())];
}

}  // namespace morphlm

// Declares the table `name` that each copy of a kernel source defines, and `name()`, which returns the chosen one.
// `on_avx512` and `on_others` are the tables for AVX-512, and for processors other than x86.
#define MORPHLM_DECLARE_KERNELS(Table, name) MORPHLM_DECLARE_KERNELS_WITH(Table, name, avx512::name, portable::name)
#define MORPHLM_DECLARE_KERNELS_WITH(Table, name, on_avx512, on_others)                 \
  namespace portable { extern const Table name; }                                       \
  namespace avx2 { extern const Table name; }                                           \
  namespace avx512 { extern const Table name; }                                         \
  namespace vnni { extern const Table name; }                                           \
  namespace sdot { extern const Table name; }                                           \
  inline const Table& name() {                                                          \
    static const Table& chosen = MORPHLM_CHOOSE_KERNELS(name, (on_avx512), (on_others)); \
    return chosen;                                                                      \
  }
#if defined(__x86_64__)
#define MORPHLM_CHOOSE_KERNELS(name, on_avx512, on_others) for_isa(portable::name, avx2::name, on_avx512)
#else
#define MORPHLM_CHOOSE_KERNELS(name, on_avx512, on_others) for_isa(on_others, on_others, on_others)
#endif
