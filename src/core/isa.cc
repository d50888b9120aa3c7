#include "core/isa.h"

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace morphlm {
namespace {

constexpr const char* kNames[] = {"portable", "avx2", "avx512"};

Isa widest() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return Isa::kAvx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Isa::kAvx2;
#endif
  return Isa::kPortable;
}

Isa choose() {
  const char* variable = std::getenv("MORPHLM_ISA");
  if (!variable || !*variable) return widest();
  const std::string forced = variable;
  for (const Isa candidate : {Isa::kPortable, Isa::kAvx2, Isa::kAvx512}) {
    if (forced != kNames[static_cast<int>(candidate)]) continue;
    if (candidate > widest()) throw std::runtime_error("MORPHLM_ISA=" + forced + ": this processor lacks that instruction set");
    return candidate;
  }
  throw std::runtime_error("MORPHLM_ISA=" + forced + ": expected portable, avx2 or avx512");
}

}  // namespace

Isa isa() {
  static const Isa chosen = choose();
  return chosen;
}

Isa integer_isa() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx512vnni") && isa() == Isa::kAvx512) return Isa::kAvx2;
#endif
  return isa();
}

const char* isa_name() { return kNames[static_cast<int>(isa())]; }

}  // namespace morphlm
