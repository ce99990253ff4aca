// Two lanes, which compile to SSE2, NEON or scalar arithmetic.
#define BAYESIEVE_INSTRUCTION_SET portable
#define BAYESIEVE_LANES 2
#define BAYESIEVE_TARGET
#include "loops.h"

namespace bayesieve::simd {

const Routines& get_portable_routines() { return portable::kRoutines; }

}  // namespace bayesieve::simd
