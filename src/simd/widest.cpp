#include "routines.h"

// MinGW does not align the stack for AVX, so Windows takes the portable path.
#if defined(__x86_64__) && !defined(_WIN32)
#define BAYESIEVE_INSTRUCTION_SET avx2
#define BAYESIEVE_LANES 4
#define BAYESIEVE_TARGET __attribute__((target("avx2,fma")))
#include "loops.h"
#endif

namespace bayesieve::simd {

const Routines& get_widest_routines() {
#ifdef BAYESIEVE_LANES
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return avx2::kRoutines;
#endif
  return get_portable_routines();
}

}  // namespace bayesieve::simd
