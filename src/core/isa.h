// Chooses among the copies of a kernel source, one per instruction set.
#pragma once

namespace morphlm {

enum class Isa { kPortable, kAvx2, kAvx512 };

// The widest set that this processor has, or the one that MORPHLM_ISA names. Chosen once.
// Throws std::runtime_error if the variable names a set that is unknown or that the processor lacks.
Isa isa();
const char* isa_name();

// The same for the kernels of scoring, which use AVX-512 only with VNNI: without that, AVX2 is as quick.
Isa integer_isa();

}  // namespace morphlm

// Declares the table `name` that each copy of a kernel source defines, and `name()`, which returns the chosen one.
#define MORPHLM_DECLARE_KERNELS(Table, name) MORPHLM_DECLARE_KERNELS_BY(Table, name, isa)
#if defined(__x86_64__)
#define MORPHLM_DECLARE_KERNELS_BY(Table, name, choice)                                                \
  namespace portable { extern const Table name; }                                                      \
  namespace avx2 { extern const Table name; }                                                          \
  namespace avx512 { extern const Table name; }                                                        \
  inline const Table& name() {                                                                         \
    const Isa chosen = choice();                                                                       \
    return chosen == Isa::kAvx512 ? avx512::name : chosen == Isa::kAvx2 ? avx2::name : portable::name; \
  }
#else
#define MORPHLM_DECLARE_KERNELS_BY(Table, name, choice) \
  namespace portable { extern const Table name; }       \
  inline const Table& name() { return choice(), portable::name; }
#endif
