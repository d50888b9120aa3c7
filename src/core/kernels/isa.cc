#include "core/kernels/isa.h"

#include <cstdlib>
#include <stdexcept>
#include <string>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace morphlm {
namespace {

constexpr const char* kNames[] = {"portable", "avx2", "avx512"};
constexpr char kWithoutVnni[] = "avx512bw";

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

std::string asked_for() {
  const char* const variable = std::getenv("MORPHLM_ISA");
  return variable ? variable : "";
}

Isa choose() {
  const std::string forced = asked_for() == kWithoutVnni ? "avx512" : asked_for();
  if (forced.empty()) return widest();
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

bool has_byte_dot() {
#if defined(__x86_64__)
  static const bool usable = isa() == Isa::kAvx512 && __builtin_cpu_supports("avx512vnni") && asked_for() != kWithoutVnni;
  return usable;
#elif defined(__aarch64__) && defined(__linux__)
  return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#else
  return false;
#endif
}

const char* isa_name() { return kNames[static_cast<int>(isa())]; }

}  // namespace morphlm
