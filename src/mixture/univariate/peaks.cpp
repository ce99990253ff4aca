// Adjacent segments are merged for as long as one normal explains them about as well as two.
// Splitting would not work: many evenly spaced peaks look uniform until each is alone.
#include "peaks.h"

#include <algorithm>
#include <cmath>

namespace bayesieve::mixture::univariate {
namespace {

// A further component must raise the log likelihood by the first, plus the second times its
// weight. Without that, the slices of one smooth peak would stay apart in a large sample.
constexpr double kMinLogLikelihoodGain = 15;
constexpr double kMinGainPerObservation = 0.3;

struct Segment {
  double weight;
  double mean;
  double variance;

  double compute_log_likelihood() const { return weight * std::log(weight / std::sqrt(variance)); }
};

Segment merge_segments(const Segment& first, const Segment& second) {
  const double weight = first.weight + second.weight;
  const double fraction = second.weight / weight;
  const double distance = second.mean - first.mean;
  return {weight, first.mean + fraction * distance,
          (1 - fraction) * (first.variance + fraction * distance * distance) +
              fraction * second.variance};
}

double compute_merging_loss(const Segment& first, const Segment& second) {
  return first.compute_log_likelihood() + second.compute_log_likelihood() -
         merge_segments(first, second).compute_log_likelihood() -
         kMinGainPerObservation * std::min(first.weight, second.weight);
}

// Merges each pair whose loss is small, and no larger than that of the pairs beside it.
std::vector<Segment> merge_closest_pairs(const std::vector<Segment>& segments) {
  std::vector<double> losses(segments.size() + 2, HUGE_VAL);
  for (std::size_t index = 1; index < segments.size(); ++index)
    losses[index] = compute_merging_loss(segments[index - 1], segments[index]);
  std::vector<Segment> merged;
  for (std::size_t index = 0; index < segments.size(); ++index) {
    merged.push_back(segments[index]);
    if (losses[index + 1] <= std::min({losses[index], losses[index + 2], kMinLogLikelihoodGain}))
      merged.back() = merge_segments(merged.back(), segments[++index]);
  }
  return merged;
}

// A point is uniform as far as its nearer neighbour.
std::vector<Segment> build_segments(const std::vector<LikelihoodTerm>& terms) {
  std::vector<Segment> segments;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const LikelihoodTerm& term = terms[index];
    const double below = index > 0 ? term.lower - terms[index - 1].lower : HUGE_VAL;
    const double above = index + 1 < terms.size() ? terms[index + 1].upper - term.upper : HUGE_VAL;
    const double width = term.is_point() ? std::min(below, above) : term.upper - term.lower;
    segments.push_back(
        {term.weight, (term.lower + term.upper) / 2, std::clamp(width * width / 12, 1e-24, 1e24)});
  }
  return segments;
}

}  // namespace

std::vector<WeightedNormal> fit_separate_peaks(std::vector<LikelihoodTerm> terms) {
  std::sort(terms.begin(), terms.end(), [](const LikelihoodTerm& a, const LikelihoodTerm& b) {
    return a.lower + a.upper < b.lower + b.upper;
  });
  std::vector<Segment> segments = build_segments(terms);
  for (std::size_t count = 0; count != segments.size();) {
    count = segments.size();
    segments = merge_closest_pairs(segments);
  }
  double total_weight = 0;
  for (const Segment& segment : segments) total_weight += segment.weight;
  std::vector<WeightedNormal> peaks;
  peaks.reserve(segments.size());
  for (const auto& [weight, mean, variance] : segments)
    peaks.push_back({weight / total_weight, {mean, std::sqrt(variance)}});
  return peaks;
}

}  // namespace bayesieve::mixture::univariate
