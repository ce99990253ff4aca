#ifndef BAYESIEVE_SUMMARIES_PIECEWISE_DISTRIBUTION_H
#define BAYESIEVE_SUMMARIES_PIECEWISE_DISTRIBUTION_H

#include <cstddef>
#include <vector>

#include "../math/piecewise/panel.h"
#include "quantity.h"

namespace bayesieve {

// An unnormalised log density between increasing edges. It has one value for each piece if it is
// piecewise constant, and kPanelNodeCount if the pieces are panels.
struct PiecewiseLogDensity {
  std::vector<double> edges;
  std::vector<double> log_densities;
};

// The distribution with such a log density.
class PiecewiseDistribution {
 public:
  explicit PiecewiseDistribution(PiecewiseLogDensity log_density);

  // For a quantile, `point.value` is the probability.
  double evaluate_quantity(Quantity quantity, BoundedPoint point) const;

  const std::vector<double>& get_edges() const { return edges_; }

 private:
  struct Piece {
    // Of the log density as a polynomial in the position. Only the first is used if `is_constant`.
    PanelArray coefficients;
    bool is_constant;
    double mass;
    double mass_below;
    double mass_above;
  };

  static Piece fit_panel(const double* log_densities, double width);
  double get_width(std::size_t index) const { return edges_[index + 1] - edges_[index]; }
  double evaluate_log_density(std::size_t index, double position) const;
  // The mass within `distance` of the piece's lower edge, or of its upper edge if `direction` is
  // -1.
  double integrate_from_edge(std::size_t index, double distance, double direction) const;
  double compute_quantile(double probability) const;

  std::vector<double> edges_;
  std::vector<Piece> pieces_;
};

// The weighted mean of piecewise constant densities on the same interval.
PiecewiseLogDensity average_step_densities(const std::vector<PiecewiseLogDensity>& step_densities,
                                           const std::vector<double>& weights);

}  // namespace bayesieve

#endif
