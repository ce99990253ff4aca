#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "glue_draws.h"
#include "partitions/adaptive_tree.h"
#include "partitions/comb.h"
#include "partitions/dyadic_tree.h"
#include "partitions/histogram.h"
#include "partitions/histogram_chain.h"
#include "partitions/overlaps.h"
#include "partitions/tree_chains.h"

namespace glue = bayesieve::glue;
namespace partitions = bayesieve::partitions;
using bayesieve::hash_key;
using bayesieve::KeyedRandom;
using bayesieve::PiecewiseLogDensity;

namespace {

partitions::BinnedData read_binned_data(const Rcpp::List& data) {
  SEXP lower = data["lower"];
  SEXP upper = data["upper"];
  SEXP cumulative_weights = data["cumulative_weight"];
  const R_xlen_t size = Rf_xlength(lower);
  glue::check_fit_integrity(TYPEOF(lower) == REALSXP && TYPEOF(upper) == REALSXP &&
                            TYPEOF(cumulative_weights) == REALSXP && Rf_xlength(upper) == size &&
                            Rf_xlength(cumulative_weights) == size + 1);
  glue::check_fit_integrity(std::equal(REAL(cumulative_weights), REAL(cumulative_weights) + size,
                                       REAL(cumulative_weights) + 1, std::less_equal<>()));
  return {REAL(lower), REAL(upper), REAL(cumulative_weights), static_cast<std::size_t>(size)};
}

partitions::DyadicTree read_dyadic_tree(const Rcpp::List& tree) {
  const Rcpp::NumericVector deep_shapes = tree["deep_shapes"];
  const Rcpp::NumericVector deep_counts = tree["deep_counts"];
  std::vector<partitions::DeepLevelGroup> deep_groups;
  deep_groups.reserve(deep_shapes.size());
  for (R_xlen_t i = 0; i < deep_shapes.size(); ++i) {
    deep_groups.push_back({deep_shapes[i], deep_counts.at(i)});
  }
  const auto shapes = Rcpp::as<std::vector<double>>(tree["shapes"]);
  const auto are_positive = [](const auto& values) {
    return std::all_of(values.begin(), values.end(), [](double shape) { return shape > 0; });
  };
  glue::check_fit_integrity(!shapes.empty() && shapes.size() < 60 && are_positive(shapes) &&
                            are_positive(deep_shapes));
  return {read_binned_data(tree["data"]), shapes, deep_groups};
}

partitions::SidePair read_side_pair(const Rcpp::NumericVector& values) {
  return {values.at(0), values.at(1)};
}

partitions::StateArray read_state_array(const Rcpp::NumericVector& values) {
  partitions::StateArray array{};
  for (std::size_t state = 0; state < array.size(); ++state) array[state] = values.at(state);
  return array;
}

partitions::TransitionMatrix read_transitions(Rcpp::NumericMatrix values) {
  partitions::TransitionMatrix transitions{};
  for (int from = 0; from < static_cast<int>(transitions.size()); ++from) {
    transitions[from] = read_state_array(values.row(from));
  }
  return transitions;
}

partitions::TailPrior read_tail_prior(const Rcpp::List& settings) {
  return {settings["max_width"], settings["shape"], read_state_array(settings["exponents"]),
          read_transitions(settings["transitions"]),
          read_state_array(settings["exit_probabilities"])};
}

partitions::AdaptivePrior read_adaptive_prior(const Rcpp::List& settings) {
  return {read_state_array(settings["shapes"]),
          settings["shape_growth"],
          read_transitions(settings["transitions"]),
          settings["depth"],
          settings["forced_split_depth"],
          read_side_pair(settings["min_outer_widths"]),
          settings["max_shape_per_width"],
          settings["min_shape_limit"],
          read_tail_prior(settings["tail"]),
          read_side_pair(settings["hidden_widths"]),
          settings["hidden_precision"]};
}

std::optional<partitions::AdaptivePrior> read_optional_prior(SEXP settings) {
  return Rf_isNull(settings) ? std::nullopt : std::optional(read_adaptive_prior(settings));
}

partitions::ChainData read_chain_data(const Rcpp::List& data) {
  return {glue::read_likelihood_terms(data["terms"], "coefficient"),
          Rcpp::as<std::vector<double>>(data["monitored_points"])};
}

// The vector of `generate_item(i)` for i below `count`.
template <typename Generate>
auto generate_in_parallel(std::size_t count, int thread_count, Generate generate_item) {
  std::vector<decltype(generate_item(0))> items(count);
  const auto task = [&](std::size_t i, const bayesieve::StopCheck& /*should_stop*/) {
    items[i] = generate_item(i);
  };
  bayesieve::run_tasks(count, thread_count, task, Rcpp::checkUserInterrupt);
  return items;
}

std::uint64_t hash_seed(double seed) {
  return hash_key(seed >= 0 && seed < 0x1p63 ? static_cast<std::uint64_t>(seed) : 0);
}

partitions::Statistic::Kind parse_statistic(const std::string& statistic) {
  if (statistic == "draw") return partitions::Statistic::kDraw;
  if (statistic == "mean") return partitions::Statistic::kMean;
  if (statistic == "mean_square") return partitions::Statistic::kMeanSquare;
  Rcpp::stop("`statistic` must be 'draw', 'mean' or 'mean_square', not '%s'.", statistic);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_distribute_weights(const Rcpp::List& intervals,
                                           const std::vector<double>& edges) {
  return partitions::distribute_weights(glue::read_likelihood_terms(intervals), edges);
}

// [[Rcpp::export(rng = false)]]
double cpp_compute_tree_log_evidence(const Rcpp::List& tree, double unit_weight) {
  return read_dyadic_tree(tree).compute_log_evidence(unit_weight, Rcpp::checkUserInterrupt);
}

// A row for each of `seeds`. `statistic` is "draw", or "mean" or "mean_square" for that posterior
// moment, which ignores the values of the seeds.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_evaluate_dyadic_tree(const Rcpp::List& tree,
                                             const std::vector<double>& seeds,
                                             const Rcpp::NumericVector& values,
                                             const Rcpp::NumericVector& distances_to_upper,
                                             const std::string& quantity_name, int thread_count,
                                             const std::string& statistic) {
  const partitions::DyadicTree dyadic_tree = read_dyadic_tree(tree);
  const auto points = glue::read_bounded_points(values, distances_to_upper);
  const bayesieve::Quantity quantity = glue::parse_quantity(quantity_name);
  const auto get_statistic = [&, kind = parse_statistic(statistic)](std::size_t draw) {
    return partitions::Statistic{kind, hash_seed(seeds[draw])};
  };
  if (quantity == bayesieve::Quantity::kQuantile) {
    const auto prepare_draw = [&](std::size_t draw) {
      return [&, draw_statistic = get_statistic(draw)](std::size_t i) {
        return dyadic_tree.compute_quantile(draw_statistic, points[i].value);
      };
    };
    return glue::tabulate_pointwise(seeds.size(), points.size(), 256, thread_count, prepare_draw);
  }
  const auto prepare_tile = [&](std::size_t first, std::size_t end) {
    auto tile_paths = dyadic_tree.trace_paths({points.data() + first, points.data() + end});
    return [&, paths = std::move(tile_paths)](std::size_t draw) {
      return dyadic_tree.evaluate_quantity(get_statistic(draw), quantity, paths);
    };
  };
  return glue::tabulate_draws(seeds.size(), points.size(), 256, thread_count, prepare_tile);
}

// One tree for each shift. The draws cycle through the shifts.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sample_adaptive_trees(const Rcpp::List& data, const Rcpp::List& settings,
                                     const std::vector<double>& shifts, double max_singleton_weight,
                                     const std::vector<double>& seeds, int thread_count) {
  const partitions::BinnedData binned_data = read_binned_data(data);
  const partitions::AdaptivePrior prior = read_adaptive_prior(settings);
  const auto trees = generate_in_parallel(shifts.size(), thread_count, [&](std::size_t i) {
    return std::optional(partitions::AdaptiveTree(
        binned_data, prior, partitions::GridCell::find_root(shifts[i]), max_singleton_weight));
  });
  const auto means = generate_in_parallel(trees.size(), thread_count,
                                          [&](std::size_t i) { return trees[i]->compute_mean(); });
  const auto draws = generate_in_parallel(seeds.size(), thread_count, [&](std::size_t i) {
    KeyedRandom random(hash_seed(seeds[i]));
    return trees[i % trees.size()]->sample_density(random);
  });
  std::vector<double> log_evidences(trees.size());
  for (std::size_t i = 0; i < trees.size(); ++i) {
    log_evidences[i] = trees[i]->compute_log_evidence();
  }
  const PiecewiseLogDensity mean =
      average_step_densities(means, std::vector<double>(means.size(), 1));
  return Rcpp::List::create(Rcpp::Named("draws") = glue::wrap_log_densities(draws),
                            Rcpp::Named("mean") = glue::wrap_log_densities({mean}),
                            Rcpp::Named("log_evidences") = log_evidences);
}

// A matrix with a row for each concentration and a column for each number of bins.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_compute_histogram_log_evidence(const Rcpp::List& data,
                                                       const std::vector<int>& bin_counts,
                                                       const std::vector<double>& concentrations,
                                                       SEXP tail_settings, int thread_count) {
  const partitions::BinnedData binned_data = read_binned_data(data);
  const auto tail_prior = read_optional_prior(tail_settings);
  const auto prepare_tile = [&](std::size_t column, std::size_t /*end*/) {
    return [&, histogram = partitions::Histogram(binned_data, bin_counts[column], tail_prior)](
               std::size_t row) {
      return std::vector<double>{histogram.compute_log_evidence(concentrations[row])};
    };
  };
  return glue::tabulate_draws(concentrations.size(), bin_counts.size(), 1, thread_count,
                              prepare_tile);
}

// `probabilities` has the layout of the evidence matrix. `model_indices` are zero-based indices
// into it, one for each draw.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sample_histograms(const Rcpp::List& data, const std::vector<int>& bin_counts,
                                 const std::vector<double>& concentrations,
                                 const std::vector<double>& probabilities,
                                 const std::vector<int>& model_indices, SEXP tail_settings,
                                 const std::vector<double>& seeds, int thread_count) {
  const partitions::BinnedData binned_data = read_binned_data(data);
  const auto tail_prior = read_optional_prior(tail_settings);
  const std::size_t row_count = concentrations.size();
  std::vector<partitions::Histogram> histograms;
  std::vector<PiecewiseLogDensity> means;
  std::vector<double> weights;
  for (std::size_t i = 0; i < bin_counts.size(); ++i) {
    const std::vector<double> column(&probabilities[i * row_count],
                                     &probabilities[i * row_count] + row_count);
    histograms.emplace_back(binned_data, bin_counts[i], tail_prior);
    means.push_back(histograms[i].compute_mean(concentrations, column));
    weights.push_back(std::accumulate(column.begin(), column.end(), 0.0));
  }
  const auto draws = generate_in_parallel(seeds.size(), thread_count, [&](std::size_t i) {
    KeyedRandom random(hash_seed(seeds[i]));
    return histograms[model_indices[i] / row_count].sample_density(
        concentrations[model_indices[i] % row_count], random);
  });
  return Rcpp::List::create(
      Rcpp::Named("draws") = glue::wrap_log_densities(draws),
      Rcpp::Named("mean") = glue::wrap_log_densities({average_step_densities(means, weights)}));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_create_dyadic_tree_chains(const Rcpp::List& data, const std::vector<double>& shapes,
                                   const Rcpp::NumericVector& seeds) {
  return glue::create_chain_set(seeds, [&](std::uint64_t seed) {
    return std::make_unique<partitions::DyadicTreeChain>(read_chain_data(data), shapes, seed);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_create_adaptive_tree_chains(const Rcpp::List& data, const Rcpp::List& settings,
                                     const std::vector<double>& shifts,
                                     const Rcpp::NumericVector& seeds) {
  return glue::create_chain_set(seeds, [&](std::uint64_t seed) {
    return std::make_unique<partitions::AdaptiveTreeChain>(
        read_chain_data(data), read_adaptive_prior(settings), shifts, seed);
  });
}

// `priors` has the layout of the evidence matrix.
// [[Rcpp::export(rng = false)]]
SEXP cpp_create_histogram_chains(const Rcpp::List& data, const std::vector<int>& bin_counts,
                                 const std::vector<double>& concentrations,
                                 const std::vector<double>& priors,
                                 const Rcpp::NumericVector& seeds, int thread_count) {
  const partitions::ChainData chain_data = read_chain_data(data);
  auto grids = generate_in_parallel(bin_counts.size(), thread_count, [&](std::size_t i) {
    return std::make_unique<partitions::HistogramModels::Grid>(chain_data.terms, bin_counts[i],
                                                               concentrations);
  });
  const auto models =
      std::make_shared<const partitions::HistogramModels>(std::move(grids), concentrations, priors);
  return glue::create_chain_set(seeds, [&](std::uint64_t seed) {
    return std::make_unique<partitions::HistogramChain>(chain_data, models, seed);
  });
}

// The stored draws as piecewise `draws`, with their `labels` and their `mean`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_collect_step_densities(SEXP chains) {
  std::vector<PiecewiseLogDensity> draws;
  std::vector<double> labels;
  for (const auto& chain : glue::ChainsPointer(chains)->get_stored_draws()) {
    for (const auto& stored_draw : chain) {
      labels.push_back(stored_draw.draw.front());
      draws.push_back(partitions::unpack_draw(stored_draw.draw));
    }
  }
  const PiecewiseLogDensity mean =
      average_step_densities(draws, std::vector<double>(draws.size(), 1));
  return Rcpp::List::create(Rcpp::Named("draws") = glue::wrap_log_densities(draws),
                            Rcpp::Named("mean") = glue::wrap_log_densities({mean}),
                            Rcpp::Named("labels") = labels);
}

// A row for each of `levels`: a comb whose teeth contain the sorted `data`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_evaluate_comb(const std::vector<double>& data,
                                      const std::vector<double>& levels,
                                      const std::vector<double>& seeds,
                                      const std::vector<double>& points,
                                      const std::string& quantity_name, int thread_count) {
  glue::check_fit_integrity(levels.size() == seeds.size() &&
                            std::all_of(levels.begin(), levels.end(), [](double level) {
                              return level >= 1 && level <= 0x1p25;
                            }));
  const bayesieve::Quantity quantity = glue::parse_quantity(quantity_name);
  const auto prepare_draw = [&](std::size_t draw) {
    return [&, comb = partitions::Comb(data, levels[draw], hash_seed(seeds[draw]))](std::size_t i) {
      return comb.evaluate_quantity(quantity, points[i]);
    };
  };
  return glue::tabulate_pointwise(levels.size(), points.size(), 4096, thread_count, prepare_draw);
}
