#include <memory>

#include "glue_design.h"
#include "smooth/chain.h"
#include "smooth/proposal.h"

namespace glue = bayesieve::glue;
namespace smooth = bayesieve::smooth;
using glue::read_design;
using smooth::Values;

namespace {

constexpr std::size_t kBatchSize = 256;

std::vector<smooth::LatticeBall> read_balls(const Rcpp::List& sieve) {
  const Rcpp::IntegerVector sizes = sieve["block_sizes"];
  const Rcpp::NumericVector radii = sieve["block_radii"];
  std::vector<smooth::LatticeBall> balls;
  balls.reserve(sizes.size());
  for (R_xlen_t i = 0; i < sizes.size(); ++i) {
    balls.emplace_back(i == 0 ? 0 : balls.back().get_end_index(), sizes[i], radii.at(i));
  }
  return balls;
}

smooth::Model read_sieve_model(const Rcpp::List& model, bool portable) {
  smooth::Model sieve_model = {read_balls(model),
                               model["step"],
                               read_design(model["points"], portable),
                               Rcpp::as<Values>(model["weights"]),
                               read_design(model["nodes"], portable),
                               Rcpp::as<Values>(model["node_weights"]),
                               {},
                               read_design(model["monitored_points"], portable),
                               Rcpp::as<std::size_t>(model["tempered_replica_count"]),
                               model["total_weight"]};
  sieve_model.weights.resize(sieve_model.points.get_padded_point_count());
  sieve_model.node_weights.resize(sieve_model.nodes.get_padded_point_count());
  sieve_model.integral_terms = glue::read_integral_terms(model["node_ranges"], sieve_model.nodes);
  return sieve_model;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_create_sieve_chains(const Rcpp::List& model, const Rcpp::NumericVector& seeds,
                             bool portable) {
  const auto shared_model =
      std::make_shared<const smooth::Model>(read_sieve_model(model, portable));
  return glue::create_chain_set(
      seeds, [&](std::uint64_t seed) { return smooth::make_chain(shared_model, seed); });
}

// For each row of `points`.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_compute_sieve_log_likelihood(const Rcpp::List& model,
                                                     const Rcpp::NumericMatrix& points,
                                                     int thread_count, bool portable) {
  const smooth::Model sieve_model = read_sieve_model(model, portable);
  const auto read_row = glue::make_row_reader(points);
  Values log_likelihoods(points.nrow());
  const auto run_batch = [&](std::size_t first, std::size_t end) {
    smooth::State state;
    for (std::size_t i = first; i < end; ++i) {
      log_likelihoods[i] = state.set_point(sieve_model, read_row(i));
    }
  };
  bayesieve::run_batches(log_likelihoods.size(), kBatchSize, thread_count, run_batch,
                         Rcpp::checkUserInterrupt);
  return log_likelihoods;
}

// The log importance weights of `draw_count` sieve elements sampled from `proposal`.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_sample_sieve_log_weights(const Rcpp::List& model,
                                                 const Rcpp::List& proposal, int draw_count,
                                                 double seed, int thread_count, bool portable) {
  const smooth::Model sieve_model = read_sieve_model(model, portable);
  const smooth::Proposal importance_proposal = {
      Rcpp::as<Values>(proposal["means"]), Rcpp::as<Values>(proposal["cholesky_factor"]),
      Rcpp::as<Values>(proposal["uniform_probabilities"])};
  Values log_weights(draw_count);
  const auto run_batch = [&](std::size_t first, std::size_t end) {
    bayesieve::Random random(static_cast<std::uint64_t>(seed) + first);
    smooth::State state;
    Values point;
    for (std::size_t i = first; i < end; ++i) {
      const double log_proposal_ratio =
          importance_proposal.sample_point(sieve_model.balls, random, point);
      log_weights[i] = state.set_point(sieve_model, point) - log_proposal_ratio;
    }
  };
  bayesieve::run_batches(log_weights.size(), kBatchSize, thread_count, run_batch,
                         Rcpp::checkUserInterrupt);
  return log_weights;
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_compute_block_log_counts(const Rcpp::List& sieve) {
  Values log_counts;
  for (const smooth::LatticeBall& ball : read_balls(sieve)) {
    log_counts.push_back(ball.get_log_point_count());
  }
  return log_counts;
}

// Uniformly sampled sieve elements, a row for each.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_sample_sieve(const Rcpp::List& sieve, int draw_count, double seed) {
  const std::vector<smooth::LatticeBall> balls = read_balls(sieve);
  bayesieve::Random random(static_cast<std::uint64_t>(seed));
  Values point(balls.back().get_end_index());
  Rcpp::NumericMatrix points(draw_count, static_cast<int>(point.size()));
  for (int i = 0; i < draw_count; ++i) {
    for (const smooth::LatticeBall& ball : balls) ball.sample_point(random, point);
    std::copy(point.begin(), point.end(), points.row(i).begin());
  }
  return points;
}
