#include "step_likelihood.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "overlaps.h"

namespace bayesieve::partitions {

StepLikelihood::StepLikelihood(const Terms& terms, const std::vector<double>& edges)
    : counts_(edges.size() - 1), masses_below_(edges.size()), masses_above_(edges.size()) {
  const auto get_width = [&](std::size_t cell) { return edges[cell + 1] - edges[cell]; };
  for (const LikelihoodTerm& term : terms) {
    const std::size_t first = find_cell(edges, term.lower);
    if (term.upper <= edges[first + 1]) {
      counts_[first] += term.weight;
      continue;
    }
    const std::size_t last = find_last_cell(edges, term.upper);
    spans_.push_back({first, last, (edges[first + 1] - term.lower) / get_width(first),
                      (term.upper - edges[last]) / get_width(last), term.weight});
    log_constant_ -= term.weight * std::log(term.upper - term.lower);
  }
  for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
    if (counts_[cell] != 0) log_constant_ -= counts_[cell] * std::log(get_width(cell));
  }
}

void StepLikelihood::accumulate_masses(const std::vector<double>& masses) {
  std::partial_sum(masses.begin(), masses.end(), masses_below_.begin() + 1);
  std::partial_sum(masses.rbegin(), masses.rend(), masses_above_.rbegin() + 1);
}

double StepLikelihood::compute_probability(const Span& span,
                                           const std::vector<double>& masses) const {
  double probability =
      span.first_fraction * masses[span.first] + span.last_fraction * masses[span.last];
  if (span.last == span.first + 1) return probability;
  const double below = masses_below_[span.last];
  const double above = masses_above_[span.first + 1];
  const double interior =
      below < above ? below - masses_below_[span.first + 1] : above - masses_above_[span.last];
  if (probability + interior > 1e-6 * std::min(below, above)) return probability + interior;
  // The difference has lost too many digits.
  for (std::size_t cell = span.first + 1; cell < span.last; ++cell) probability += masses[cell];
  return probability;
}

double StepLikelihood::compute_log_likelihood(const std::vector<double>& log_masses) {
  std::vector<double> masses(log_masses.size());
  double total = log_constant_;
  for (std::size_t cell = 0; cell < masses.size(); ++cell) {
    masses[cell] = std::exp(log_masses[cell]);
    total += counts_[cell] * log_masses[cell];
  }
  accumulate_masses(masses);
  for (const Span& span : spans_) {
    const double probability = compute_probability(span, masses);
    if (probability < DBL_MIN) return std::nan("");
    total += span.weight * std::log(probability);
  }
  return total;
}

const std::vector<double>& StepLikelihood::compute_expected_counts(
    const std::vector<double>& masses) {
  accumulate_masses(masses);
  // First the differences of the gradient with respect to the masses.
  expected_counts_.assign(masses.size() + 1, 0);
  for (const Span& span : spans_) {
    const double slope = span.weight / compute_probability(span, masses);
    expected_counts_[span.first] += slope * span.first_fraction;
    expected_counts_[span.first + 1] += slope * (1 - span.first_fraction);
    expected_counts_[span.last] -= slope * (1 - span.last_fraction);
    expected_counts_[span.last + 1] -= slope * span.last_fraction;
  }
  expected_counts_.pop_back();
  double gradient = 0;
  for (std::size_t cell = 0; cell < masses.size(); ++cell) {
    gradient += expected_counts_[cell];
    expected_counts_[cell] = counts_[cell] + masses[cell] * gradient;
  }
  return expected_counts_;
}

}  // namespace bayesieve::partitions
