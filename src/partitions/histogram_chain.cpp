#include "histogram_chain.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "anchored_proposal.h"

namespace bayesieve::partitions {
namespace {

constexpr std::size_t kMaxAnchorCount = 24;
constexpr double kPriorProposalFraction = 0.02;

}  // namespace

HistogramModels::Grid::Grid(const Terms& terms, std::size_t bin_count,
                            const std::vector<double>& concentrations)
    : proposal(terms, bin_count),
      reference_log_weight(proposal.compute_log_kernel(proposal.get_reference_log_masses()) +
                           StepLikelihood(terms, proposal.get_cells().edges)
                               .compute_log_likelihood(proposal.get_reference_log_masses())) {
  for (const double concentration : concentrations) {
    log_normalisers.push_back(proposal.compute_log_normaliser(concentration));
  }
}

HistogramModels::HistogramModels(std::vector<std::unique_ptr<Grid>> grids,
                                 std::vector<double> concentrations, std::vector<double> priors)
    : grids_(std::move(grids)),
      concentrations_(std::move(concentrations)),
      priors_(std::move(priors)) {
  std::vector<double>& weights = proposal_probabilities_;
  for (std::size_t model = 0; model < priors_.size(); ++model) {
    // The bound also replaces NaN.
    weights.push_back(std::max(-1e300, std::log(priors_[model]) + get_log_normaliser(model) +
                                           get_grid(model).reference_log_weight));
  }
  const double max_log_weight = *std::max_element(weights.begin(), weights.end());
  for (double& weight : weights) weight = std::exp(weight - max_log_weight);
  const double scale =
      (1 - kPriorProposalFraction) / std::accumulate(weights.begin(), weights.end(), 0.0);
  for (std::size_t model = 0; model < weights.size(); ++model) {
    weights[model] = scale * weights[model] + kPriorProposalFraction * priors_[model];
  }
}

std::size_t HistogramModels::sample_neighbour(std::size_t model, KeyedRandom& random) const {
  const auto row_count = static_cast<long>(concentrations_.size());
  const long row_step = std::lround(random.sample_uniform(-1.5, 1.5));
  const double scale = std::exp(random.sample_uniform(0, 4));
  const long row = static_cast<long>(model) % row_count + row_step;
  const long column =
      static_cast<long>(model) / row_count + std::lround(scale * random.sample_step());
  const bool is_valid =
      row >= 0 && row < row_count && column >= 0 && column < static_cast<long>(grids_.size());
  return is_valid ? static_cast<std::size_t>(column * row_count + row) : model;
}

HistogramChain::HistogramChain(ChainData data, std::shared_ptr<const HistogramModels> models,
                               std::uint64_t seed)
    : PartitionChain(std::move(data), seed),
      models_(std::move(models)),
      model_(get_random().sample_categorical(models_->get_proposal_probabilities())),
      log_masses_(models_->get_grid(model_).proposal.get_reference_log_masses()),
      log_likelihood_(compute_log_likelihood(model_, log_masses_)),
      draw_key_(~seed),
      // Few terms make a jump cheap, and leave the number of bins least determined.
      jump_count_(get_terms().size() < 50 ? 6 : 2) {
  std::map<double, double> weights;
  double total_weight = 0;
  for (const auto& [lower, upper, weight] : get_terms()) {
    for (const double endpoint : {lower, upper}) {
      if (endpoint > 0 && endpoint < 1) weights[endpoint] += std::abs(weight);
    }
    total_weight += std::abs(weight);
  }
  for (const auto& [endpoint, weight] : weights) {
    endpoints_.push_back(endpoint);
    endpoint_weights_.push_back(weight / total_weight);
  }
  build_tree();
}

void HistogramChain::run_warmup_step(double /*fraction_done*/) {
  run_step();
  const double acceptance_rate = hazard_acceptance_count_ / (hazard_move_count_ + 20);
  local_move_probability_ = std::clamp(1.5 - 4 * acceptance_rate, 0.1, 1.0);
}

void HistogramChain::run_step() {
  for (int jump = 0; jump < jump_count_; ++jump) run_hazard_move();
  if (get_random().sample_uniform() < local_move_probability_) {
    run_local_moves();
  } else {
    build_tree();
  }
  draw_key_ = hash_key(draw_key_);
}

void HistogramChain::run_local_moves() {
  update_concentration();
  for (int jump = 0; jump < jump_count_; ++jump) run_anchored_move();
  build_tree();
  get_sampler().update_tree(root_);
  log_masses_ = compute_leaf_log_masses(root_);
  log_likelihood_ = compute_log_likelihood(model_, log_masses_);
}

void HistogramChain::build_tree() {
  const HistogramCells& cells = get_cells(model_);
  std::vector<double> shapes = cells.sizes;
  for (double& shape : shapes) shape *= models_->get_concentration(model_);
  root_ = build_dirichlet_tree(cells.edges, log_masses_, shapes);
}

double HistogramChain::compute_log_likelihood(std::size_t model,
                                              const std::vector<double>& log_masses) const {
  return StepLikelihood(get_terms(), get_cells(model).edges).compute_log_likelihood(log_masses);
}

// An independence move.
void HistogramChain::run_hazard_move() {
  const std::vector<double>& probabilities = models_->get_proposal_probabilities();
  const auto compute_log_weight = [&](std::size_t model, const std::vector<double>& log_masses) {
    return std::log(models_->get_priors()[model] / probabilities[model]) +
           models_->get_log_normaliser(model) +
           models_->get_grid(model).proposal.compute_log_kernel(log_masses);
  };
  const std::size_t model = get_random().sample_categorical(probabilities);
  std::vector<double> log_masses = models_->get_grid(model).proposal.sample_log_masses(
      models_->get_concentration(model), get_random());
  const double log_likelihood = compute_log_likelihood(model, log_masses);
  ++hazard_move_count_;
  if (get_random().sample_acceptance(log_likelihood + compute_log_weight(model, log_masses) -
                                     log_likelihood_ - compute_log_weight(model_, log_masses_))) {
    ++hazard_acceptance_count_;
    model_ = model;
    log_masses_ = std::move(log_masses);
    log_likelihood_ = log_likelihood;
  }
}

// A Metropolis move given the masses. The concentrations have equal prior probability.
void HistogramChain::update_concentration() {
  const std::size_t count = models_->get_concentration_count();
  const std::size_t model = model_ - model_ % count + get_random().sample_index(count);
  const HistogramCells& cells = get_cells(model_);
  const auto compute_log_prior = [&](double concentration) {
    double total = compute_log_gamma(concentration * static_cast<double>(cells.bin_count));
    for (std::size_t cell = 0; cell < log_masses_.size(); ++cell) {
      const double shape = concentration * cells.sizes[cell];
      total += shape * log_masses_[cell] - compute_log_gamma(shape);
    }
    return total;
  };
  const std::vector<double>& priors = models_->get_priors();
  if (get_random().sample_acceptance(std::log(priors[model] / priors[model_]) +
                                     compute_log_prior(models_->get_concentration(model)) -
                                     compute_log_prior(models_->get_concentration(model_)))) {
    model_ = model;
  }
}

// Heavy endpoints are the most likely, and the number varies widely between moves. The anchors are
// spaced so that `bin_count` bins can usually match the cdf at all of them.
std::vector<double> HistogramChain::sample_anchors(std::size_t bin_count) {
  KeyedRandom& random = get_random();
  const double scale = std::exp(random.sample_uniform(0, 6));
  const double min_spacing =
      std::exp(random.sample_uniform(-1, 1)) / static_cast<double>(bin_count);
  std::vector<double> anchors = {0};
  for (std::size_t i = 0; i < endpoints_.size(); ++i) {
    if (endpoints_[i] - anchors.back() > min_spacing &&
        random.sample_uniform() < scale * endpoint_weights_[i]) {
      anchors.push_back(endpoints_[i]);
    }
  }
  anchors.push_back(1);
  return anchors;
}

void HistogramChain::run_anchored_move() {
  KeyedRandom& random = get_random();
  const std::vector<double>& priors = models_->get_priors();
  const bool is_local = random.sample_uniform() < 0.75;
  const std::size_t model =
      is_local ? models_->sample_neighbour(model_, random) : random.sample_categorical(priors);
  const std::size_t bin_count = std::min(get_cells(model).bin_count, get_cells(model_).bin_count);
  const std::vector<double> anchors = sample_anchors(bin_count);
  if (anchors.size() > std::min(kMaxAnchorCount, bin_count + 1)) return;
  const AnchoredProposal reverse(get_cells(model_), models_->get_concentration(model_), anchors);
  const AnchoredProposal forward(get_cells(model), models_->get_concentration(model), anchors);
  const std::vector<double> group_masses = reverse.compute_group_masses(log_masses_);
  auto proposed = forward.sample_masses(group_masses, random);
  if (!proposed) return;
  const double log_likelihood = compute_log_likelihood(model, proposed->log_masses);
  const double log_ratio = (is_local ? std::log(priors[model] / priors[model_]) : 0) +
                           log_likelihood - log_likelihood_ + proposed->log_weight -
                           reverse.sample_log_weight(log_masses_, group_masses, random);
  if (random.sample_acceptance(log_ratio)) {
    model_ = model;
    log_masses_ = std::move(proposed->log_masses);
    log_likelihood_ = log_likelihood;
  }
}

std::vector<double> HistogramChain::get_draw() const {
  const HistogramCells& cells = get_cells(model_);
  KeyedRandom random(draw_key_);
  PiecewiseLogDensity step_density = {{0}, {}};
  std::vector<double>& logs = step_density.log_densities;
  for (std::size_t cell = 0; cell < cells.sizes.size(); ++cell) {
    std::vector<double> log_gammas(static_cast<std::size_t>(cells.sizes[cell]));
    for (double& value : log_gammas)
      value = random.sample_log_gamma(models_->get_concentration(model_));
    const double log_total =
        std::accumulate(log_gammas.begin() + 1, log_gammas.end(), log_gammas[0], add_logs);
    for (const double value : log_gammas) logs.push_back(value - log_total + log_masses_[cell]);
  }
  for (std::size_t bin = 1; bin <= cells.bin_count; ++bin) {
    step_density.edges.push_back(static_cast<double>(bin) / static_cast<double>(cells.bin_count));
  }
  return pack_draw(model_, step_density);
}

}  // namespace bayesieve::partitions
