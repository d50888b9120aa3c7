// Chooses among the copies of a kernel source, one per instruction set.
#pragma once

namespace morphlm {

enum class Isa { kPortable, kAvx2, kAvx512 };

// The widest set that this processor has, or the one that MORPHLM_ISA names. Chosen once.
// Throws std::runtime_error if the variable names a set that is unknown or that the processor lacks.
Isa isa();
const char* isa_name();

}  // namespace morphlm

// Declares the table `name` that each copy of a kernel source defines, and `name()`, which returns the chosen one.
#if defined(__x86_64__)
#define MORPHLM_DECLARE_KERNELS(Table, name)                                                     \
  namespace portable { extern const Table name; }                                                \
  namespace avx2 { extern const Table name; }                                                    \
  namespace avx512 { extern const Table name; }                                                  \
  inline const Table& name() {                                                                   \
    return isa() == Isa::kAvx512 ? avx512::name : isa() == Isa::kAvx2 ? avx2::name : portable::name; \
  }
#else
#define MORPHLM_DECLARE_KERNELS(Table, name)      \
  namespace portable { extern const Table name; } \
  inline const Table& name() { return isa(), portable::name; }
#endif
