#include "hazard_proposal.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "overlaps.h"
#include "split_tree.h"

namespace bayesieve::partitions {
namespace {

constexpr int kFitIterationCount = 8;

bool is_bounded_observation(const LikelihoodTerm& term) {
  return term.upper < 1 && (term.weight > 0 || term.is_point());
}

}  // namespace

HistogramCells::HistogramCells(const Terms& terms, std::size_t total_bin_count)
    : bin_count(total_bin_count), edges{0} {
  const auto count = static_cast<double>(bin_count);
  const auto get_edge = [&](std::size_t index) { return static_cast<double>(index) / count; };
  std::vector<bool> is_cell_edge(bin_count + 1);
  const auto isolate_bin = [&](double point) {
    std::size_t bin = std::min(static_cast<std::size_t>(point * count), bin_count - 1);
    // The product may round across an edge.
    if (point < get_edge(bin)) --bin;
    if (bin + 1 < bin_count && point >= get_edge(bin + 1)) ++bin;
    is_cell_edge[bin] = is_cell_edge[bin + 1] = true;
  };
  for (const LikelihoodTerm& term : terms) {
    if (term.lower > 0 || term.is_point()) isolate_bin(term.lower);
    if (term.upper < 1) isolate_bin(term.upper);
  }
  for (std::size_t index = 1, previous = 0; index <= bin_count; ++index) {
    if (!is_cell_edge[index] && index < bin_count) continue;
    edges.push_back(get_edge(index));
    sizes.push_back(static_cast<double>(index - previous));
    previous = index;
  }
}

HazardProposal::HazardProposal(const Terms& terms, std::size_t bin_count)
    : cells_(terms, bin_count), counts_(cells_.sizes.size() - 1) {
  Terms bounded_terms;
  Terms tail_terms;
  std::partition_copy(terms.begin(), terms.end(), std::back_inserter(bounded_terms),
                      std::back_inserter(tail_terms), is_bounded_observation);
  StepLikelihood bounded_likelihood(bounded_terms, cells_.edges);
  std::vector<double> masses(cells_.sizes.size());
  for (int iteration = 0; iteration <= kFitIterationCount; ++iteration) {
    if (iteration > 0) fit_counts(tail_terms, bounded_likelihood, masses);
    double remaining_mass = 1;
    for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
      const SidePair hazard =
          (compute_prior_shapes(cell, 0.5) + counts_[cell]).compute_proportions();
      masses[cell] = remaining_mass * hazard.left;
      remaining_mass *= hazard.right;
    }
    masses.back() = remaining_mass;
  }
  for (const double mass : masses) reference_log_masses_.push_back(std::log(mass));
}

// The counts whose likelihood has the same gradient at `masses` as that of the data.
void HazardProposal::fit_counts(const Terms& terms, StepLikelihood& bounded_likelihood,
                                const std::vector<double>& masses) {
  const std::vector<double>& edges = cells_.edges;
  const std::vector<double>& events = bounded_likelihood.compute_expected_counts(masses);
  std::vector<double> masses_above(edges.size());
  std::partial_sum(masses.rbegin(), masses.rend(), masses_above.rbegin() + 1);
  // The weight that is known to reach each cell, and the part of it that counts as passing it.
  std::vector<double> reaching_weights = events;
  std::vector<double> passing_weights(masses.size());
  const auto compute_survival = [&](double point) {
    const std::size_t cell = find_cell(edges, point);
    const double fraction_below = (point - edges[cell]) / (edges[cell + 1] - edges[cell]);
    return masses_above[cell + 1] + (1 - fraction_below) * masses[cell];
  };
  const auto add_survivors = [&](double point, double survival, double weight) {
    const std::size_t cell = find_cell(edges, point);
    const double fraction_below = (point - edges[cell]) / (edges[cell + 1] - edges[cell]);
    reaching_weights[cell] += weight;
    passing_weights[cell] += weight * fraction_below * masses_above[cell + 1] / survival;
  };
  for (const auto& [lower, upper, weight] : terms) {
    const SidePair survivals = {compute_survival(lower), upper < 1 ? compute_survival(upper) : 0};
    const double slope = weight / (survivals.left - survivals.right);
    if (!std::isfinite(slope)) continue;
    add_survivors(lower, survivals.left, slope * survivals.left);
    if (upper < 1) add_survivors(upper, survivals.right, -slope * survivals.right);
  }
  double weight_above = 0;
  for (std::size_t cell = counts_.size(); cell-- > 0;) {
    weight_above += reaching_weights[cell + 1];
    counts_[cell] = {std::max(0.0, events[cell]),
                     std::max(0.0, weight_above + passing_weights[cell])};
  }
}

SidePair HazardProposal::compute_prior_shapes(std::size_t cell, double concentration) const {
  const double bins_above = (1 - cells_.edges[cell + 1]) * static_cast<double>(cells_.bin_count);
  return {concentration * cells_.sizes[cell], concentration * bins_above};
}

std::vector<double> HazardProposal::sample_log_masses(double concentration,
                                                      KeyedRandom& random) const {
  std::vector<double> log_masses;
  double log_remaining_mass = 0;
  for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
    const LogSplit hazard =
        LogSplit::sample_beta(compute_prior_shapes(cell, concentration) + counts_[cell], random);
    log_masses.push_back(log_remaining_mass + hazard.logs.left);
    log_remaining_mass += hazard.logs.right;
  }
  log_masses.push_back(log_remaining_mass);
  return log_masses;
}

double HazardProposal::compute_log_normaliser(double concentration) const {
  double total = 0;
  for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
    const SidePair shapes = compute_prior_shapes(cell, concentration);
    total += compute_split_log_evidence(shapes, counts_[cell]) +
             LogSplit::convert_ratio(shapes).sum_logs(counts_[cell]);
  }
  return total;
}

double HazardProposal::compute_log_kernel(const std::vector<double>& log_masses) const {
  double total = 0;
  double log_mass_above = log_masses.back();
  for (std::size_t cell = counts_.size(); cell-- > 0;) {
    const LogSplit hazard = LogSplit::convert_logit(log_masses[cell] - log_mass_above);
    total -= hazard.sum_logs(counts_[cell]);
    log_mass_above = add_logs(log_masses[cell], log_mass_above);
  }
  return total;
}

}  // namespace bayesieve::partitions
