#ifndef BAYESIEVE_TIES_NOISE_H
#define BAYESIEVE_TIES_NOISE_H

#include <cstddef>

namespace bayesieve::ties {

// The largest gap between sorted distinct `values` that is floating-point error, or zero. Every
// smaller gap is error too, and every other is far larger.
double measure_noise(const double* values, std::size_t size);

}  // namespace bayesieve::ties

#endif
