#ifndef BAYESIEVE_SAMPLING_RANDOM_H
#define BAYESIEVE_SAMPLING_RANDOM_H

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace bayesieve {

// A random stream. Boost's distributions, unlike the standard ones, give the same values on every
// platform.
template <typename Engine>
class BasicRandom {
 public:
  explicit BasicRandom(std::uint64_t seed) : engine_(seed) {}

  // Never zero or one.
  double sample_uniform() { return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52; }
  double sample_uniform(double lower, double upper) {
    return lower + (upper - lower) * sample_uniform();
  }
  double sample_normal() { return boost::random::normal_distribution<double>()(engine_); }
  double sample_exponential() { return boost::random::exponential_distribution<double>()(engine_); }

  // A bimodal random-walk increment of variance near one. It avoids small steps, which barely move
  // the chain (Yang and Rodriguez, 2013).
  double sample_step() {
    const double centred = sample_uniform(-1, 1);
    return centred + std::copysign(0.45, centred);
  }

  double sample_student4() {
    const double numerator = sample_normal();
    const double first = sample_exponential();
    return numerator * std::sqrt(2 / (first + sample_exponential()));
  }

  // For a shape of at least one (Marsaglia and Tsang, 2000). Boost's is several times slower.
  double sample_gamma(double shape) {
    const double base = shape - 1.0 / 3;
    // A corrupt fit may hold an invalid shape, for which the loop would not terminate.
    if (!(base > 0)) return std::nan("");
    const double scale = 1 / std::sqrt(9 * base);
    while (true) {
      const double z = sample_normal();
      const double cube_root = 1 + scale * z;
      const double cube = cube_root * cube_root * cube_root;
      const double u = sample_uniform();
      if (cube_root > 0 && (u < 1 - 0.0331 * z * z * z * z ||
                            std::log(u) < z * z / 2 + base * (1 - cube + std::log(cube)))) {
        return base * cube;
      }
    }
  }

  // For any positive shape. A gamma variate of shape 0.001 usually underflows a double.
  double sample_log_gamma(double shape) {
    if (shape >= 1) return std::log(sample_gamma(shape));
    const double log_shifted_gamma = std::log(sample_gamma(shape + 1));
    return log_shifted_gamma - sample_exponential() / shape;
  }

  std::size_t sample_index(std::size_t size) {
    return static_cast<std::size_t>(sample_uniform() * static_cast<double>(size));
  }

  // An index, with probability proportional to its weight.
  template <typename Weights>
  std::size_t sample_categorical(const Weights& weights) {
    double remaining_weight = 0;
    for (const double weight : weights) remaining_weight += weight;
    remaining_weight *= sample_uniform();
    std::size_t index = 0;
    while (index + 1 < weights.size() && remaining_weight > weights[index]) {
      remaining_weight -= weights[index++];
    }
    return index;
  }

  // The Metropolis-Hastings decision. A NaN ratio is rejected.
  bool sample_acceptance(double log_ratio) { return log_ratio > -sample_exponential(); }

 private:
  Engine engine_;
};

// SplitMix64 (Steele, Lea and Flood, 2014), which is cheap to seed.
class SplitMix {
 public:
  using result_type = std::uint64_t;

  explicit SplitMix(result_type seed) : state_(seed) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }

  result_type operator()() {
    result_type bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

 private:
  result_type state_;
};

using Random = BasicRandom<boost::random::mt19937_64>;

// For a stream that is reproduced from a key. Saved trees and combs store only keys, so its output
// is part of the fit format.
using KeyedRandom = BasicRandom<SplitMix>;

inline std::uint64_t hash_key(std::uint64_t key) { return SplitMix(key)(); }

}  // namespace bayesieve

#endif
