#ifndef BAYESIEVE_MIXTURE_UNIVARIATE_HAMILTONIAN_MOVE_H
#define BAYESIEVE_MIXTURE_UNIVARIATE_HAMILTONIAN_MOVE_H

#include <cstddef>
#include <optional>
#include <vector>

#include "../../sampling/random.h"
#include "likelihood_gradient.h"
#include "model.h"

namespace bayesieve::mixture::univariate {

// None of these may depend on the state.
struct Trajectory {
  // The components above this weight move, and are reflected at it.
  double log_threshold;
  double step_size;
  int step_count;
};

// Moves all the large components at once, by Hamiltonian Monte Carlo on (sqrt weight, mean, log
// sd).
//
// Each coordinate's mass is its information if the labels were known. That bounds the actual
// information, so steps near one are stable. No mass depends on its own coordinate, so the flow of
// each kinetic term is explicit, and their symmetric composition is reversible and preserves
// volume. That holds for any force, so the gradient is approximate and only the acceptance step is
// exact. The move needs separate sds, and alone preserves the target of State.
class HamiltonianMove {
 public:
  // `terms` must outlive the object.
  explicit HamiltonianMove(const Terms& terms) : gradient_(terms) {}

  // Returns the acceptance probability, or nothing if no component is above the threshold.
  std::optional<double> update_components(NormalState& state, const Trajectory& trajectory,
                                          Random& random);

 private:
  struct MovingComponent {
    std::size_t index;
    double sqrt_weight;
    NormalKernel::Parameters parameters;
    double sd;
    bool is_sd_clamped;
    double weight_momentum;
    double mean_momentum;
    double sd_momentum;
  };

  double get_weight_mass() const { return 4 * sample_size_; }
  double compute_count(const MovingComponent& component) const {
    return sample_size_ * component.sqrt_weight * component.sqrt_weight;
  }
  double compute_mean_mass(const MovingComponent& component) const;
  double compute_sd_mass(const MovingComponent& component) const;
  double compute_energy() const;

  void select_components(const NormalState& state, double log_threshold, Random& random);
  void advance_mean(MovingComponent& component, double time) const;
  void advance_sd(MovingComponent& component, double time) const;
  void advance_positions(const NormalKernel& kernel, double min_sqrt_weight, double time);
  void advance_momenta(const NormalState& state, double time);

  LikelihoodGradient gradient_;
  std::vector<MovingComponent> components_;
  std::vector<WeightedNormal> normals_;
  double sample_size_ = 0;
  double prior_sd_mass_ = 0;
  double fixed_weight_ = 0;
};

}  // namespace bayesieve::mixture::univariate

#endif
