// Applies one move of the mixture sampler on its own, for the tests of invariance.
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "glue_mixture.h"
#include "mixture/component_moves.h"
#include "mixture/hyperparameter_moves.h"
#include "mixture/pair_moves.h"
#include "mixture/univariate/block_move.h"
#include "mixture/univariate/draws.h"
#include "mixture/univariate/hamiltonian_move.h"

namespace mixture = bayesieve::mixture;
namespace univariate = bayesieve::mixture::univariate;

namespace {

using bayesieve::Random;
using univariate::NormalState;

std::function<void(NormalState&, Random&)> find_move(const std::string& name,
                                                     const univariate::Terms& terms,
                                                     univariate::BlockMove& block_move) {
  if (name == "update_block") {
    return [&](NormalState& state, Random& random) { block_move.update_block(state, 1, random); };
  }
  if (name == "follow_trajectory" || name == "follow_fine_trajectory") {
    const int step_count = name == "follow_trajectory" ? 3 : 100;
    return
        [=, move = univariate::HamiltonianMove(terms)](NormalState& state, Random& random) mutable {
          move.update_components(
              state, {state.get_log_active_threshold(), 2.0 / step_count, step_count}, random);
        };
  }
  const std::map<std::string, void (*)(NormalState&, Random&)> moves = {
      {"walk_component", mixture::walk_component},
      {"walk_log_weight", mixture::walk_log_weight},
      {"add_or_delete_component", mixture::add_or_delete_component},
      {"split_or_merge", mixture::split_or_merge},
      {"reshape_pair", mixture::reshape_pair},
      {"update_hyperparameters", mixture::update_hyperparameters},
      {"rescale_base", mixture::rescale_base}};
  const auto entry = moves.find(name);
  if (entry == moves.end()) Rcpp::stop("Unknown mixture move: " + name);
  return entry->second;
}

// Consumes the values of successive states.
class StateReader {
 public:
  explicit StateReader(const Rcpp::List& states)
      : hyperparameters_(states["hyperparameters"]), components_(states["components"]) {}

  NormalState read_state(const univariate::Model& model, int component_count) {
    const auto read_hyperparameter = [&] { return hyperparameters_.at(hyperparameter_offset_++); };
    const auto read_parameter = [&] { return components_.at(component_offset_++); };
    const mixture::PitmanYorProcess weight_process(model.weight_prior, read_hyperparameter());
    mixture::NormalKernel::Hyperparameters hyperparameters{};
    for (double& value : hyperparameters) value = read_hyperparameter();
    std::vector<univariate::NormalParameters> components(component_count);
    for (auto& component : components) {
      component = {read_parameter(), {read_parameter(), read_parameter()}};
    }
    return {model.terms, model.min_observable_fraction, weight_process,
            mixture::NormalKernel(model.kernel_prior, hyperparameters), components};
  }

 private:
  Rcpp::NumericVector hyperparameters_;
  Rcpp::NumericVector components_;
  std::size_t hyperparameter_offset_ = 0;
  std::size_t component_offset_ = 0;
};

Rcpp::NumericMatrix wrap_matrix(const std::vector<double>& values, std::size_t row_count) {
  return {static_cast<int>(row_count), static_cast<int>(values.size() / row_count), values.begin()};
}

}  // namespace

// Applies the move `repeat_count` times to each of `states`, and returns them in the same layout: a
// column of `hyperparameters` for each state, the `components` as columns of (log weight, mean,
// log sd), and the `component_counts`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_apply_mixture_move(const Rcpp::List& data, const Rcpp::List& settings,
                                  const Rcpp::List& states, const std::string& move_name,
                                  int repeat_count, double inverse_temperature,
                                  double log_active_threshold, int seed, bool portable = false) {
  const univariate::Model model = bayesieve::glue::read_mixture_model(data, settings, portable);
  univariate::BlockMove block_move;
  const auto apply_move = find_move(move_name, model.terms, block_move);
  StateReader reader(states);
  Random random(seed);
  auto component_counts = Rcpp::as<std::vector<int>>(states["component_counts"]);
  std::vector<double> hyperparameters;
  std::vector<double> components;
  for (int& component_count : component_counts) {
    if (component_count < 1) Rcpp::stop("`component_counts` must be positive.");
    NormalState state = reader.read_state(model, component_count);
    state.set_inverse_temperature(inverse_temperature);
    state.set_log_active_threshold(log_active_threshold);
    for (int repetition = 0; repetition < repeat_count; ++repetition) apply_move(state, random);
    hyperparameters.push_back(state.get_weight_process().get_log_concentration());
    for (const double value : state.get_kernel().get_hyperparameters()) {
      hyperparameters.push_back(value);
    }
    for (const univariate::NormalComponent& component : state.get_components()) {
      const auto [mean, log_sd] = component.kernel_parameters;
      components.insert(components.end(), {component.log_weight, mean, log_sd});
    }
    component_count = static_cast<int>(state.get_components().size());
  }
  return Rcpp::List::create(
      Rcpp::Named("hyperparameters") =
          wrap_matrix(hyperparameters, univariate::kStoredHyperparameterCount),
      Rcpp::Named("components") = wrap_matrix(components, univariate::kValuesPerComponent),
      Rcpp::Named("component_counts") = component_counts);
}
