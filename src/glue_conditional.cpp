// A `model` is a list of the `design`, the `terms`, the `layout` and the `prior`, as
// R/prior-conditional-model.R builds them. Indices in it start at zero.
#include <algorithm>

#include "conditional/chain.h"
#include "conditional/mode.h"
#include "glue_draws.h"
#include "glue_matrices.h"

namespace conditional = bayesieve::conditional;
namespace glue = bayesieve::glue;
using conditional::Index;
using conditional::VectorXd;
using glue::read_vector;
using glue::wrap_vector;

namespace {

std::vector<Index> read_indices(const Rcpp::IntegerVector& indices) {
  return {indices.begin(), indices.end()};
}

conditional::Layout read_layout(const Rcpp::List& model) {
  const Rcpp::List fields = model["layout"];
  conditional::Layout layout = {
      Rcpp::as<int>(fields["component_count"]), Rcpp::as<int>(fields["atom_count"]),
      Rcpp::as<int>(fields["level_count"]),     read_indices(fields["global_counts"]),
      read_indices(fields["local_counts"]),     Rcpp::as<std::vector<double>>(fields["offsets"])};
  const auto component_count = static_cast<std::size_t>(layout.component_count);
  glue::check_fit_integrity(
      component_count >= 1 && component_count <= bayesieve::simd::kMaxRowComponentCount &&
      layout.atom_count >= 0 && layout.offsets.size() == layout.global_counts.size() &&
      layout.local_counts.size() == layout.global_counts.size() &&
      layout.get_predictor_count() == 3 * layout.component_count - 1 + layout.atom_count);
  return layout;
}

conditional::Likelihood read_likelihood(const Rcpp::List& model, const Rcpp::List& columns,
                                        bool portable) {
  const conditional::Layout layout = read_layout(model);
  const Rcpp::List design = model["design"];
  const Rcpp::NumericMatrix global = design["global"];
  const Rcpp::NumericMatrix local = design["local"];
  const Rcpp::IntegerVector levels = design["level"];
  const auto are_within = [](const auto& values, Index limit) {
    return std::all_of(values.begin(), values.end(),
                       [limit](Index value) { return value >= 0 && value <= limit; });
  };
  glue::check_fit_integrity(are_within(layout.global_counts, global.ncol()) &&
                            are_within(layout.local_counts, local.ncol()) &&
                            are_within(levels, layout.level_count - 1));
  const Rcpp::IntegerVector rows = columns["row"], first_atoms = columns["first_atom"],
                            end_atoms = columns["end_atom"];
  const Rcpp::LogicalVector is_continuous = columns["is_continuous"];
  glue::check_fit_integrity(are_within(end_atoms, layout.atom_count));
  std::vector<conditional::Term> terms;
  for (const auto& [lower, upper, weight] : glue::read_likelihood_terms(columns)) {
    const auto i = static_cast<R_xlen_t>(terms.size());
    terms.push_back({lower, upper, weight, rows[i], is_continuous[i] != 0,
                     std::min(first_atoms[i], end_atoms[i]), end_atoms[i]});
  }
  const conditional::Design view = {{global.begin(), global.nrow(), global.ncol()},
                                    {local.begin(), local.nrow(), local.ncol()},
                                    levels.begin()};
  return {conditional::build_chunks(terms, view), layout, glue::select_routines(portable)};
}

conditional::Prior read_prior(const Rcpp::List& model) {
  const Rcpp::List fields = model["prior"];
  const Rcpp::IntegerVector blocks = fields["block"];
  const Rcpp::NumericVector lower = fields["lower_exponent"], upper = fields["upper_exponent"],
                            floors = fields["floor"];
  conditional::Prior prior = {read_vector(fields["precision"]), {}};
  for (R_xlen_t block = 0; block < lower.size(); ++block) {
    prior.blocks.push_back({{}, lower[block], upper[block], floors[block]});
  }
  for (R_xlen_t i = 0; i < blocks.size(); ++i) prior.blocks.at(blocks[i]).members.push_back(i);
  return prior;
}

conditional::Parameters read_parameters(const Rcpp::List& parameters) {
  return {read_vector(parameters["coefficients"]), read_vector(parameters["log_factors"])};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_find_conditional_mode(const Rcpp::List& model, const Rcpp::List& start,
                                     int max_iteration_count, bool portable) {
  const conditional::Mode mode =
      conditional::find_mode(read_likelihood(model, model["terms"], portable), read_prior(model),
                             read_parameters(start), max_iteration_count, Rcpp::checkUserInterrupt);
  return Rcpp::List::create(Rcpp::Named("coefficients") = wrap_vector(mode.parameters.coefficients),
                            Rcpp::Named("log_factors") = wrap_vector(mode.parameters.log_factors),
                            Rcpp::Named("log_evidence") = mode.log_evidence);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_create_conditional_chains(const Rcpp::List& model, const Rcpp::List& monitored_terms,
                                   const Rcpp::List& mode, const Rcpp::NumericVector& seeds,
                                   bool portable) {
  const conditional::Likelihood likelihood = read_likelihood(model, model["terms"], portable);
  const conditional::Likelihood monitor = read_likelihood(model, monitored_terms, portable);
  return glue::create_chain_set(seeds, [&](std::uint64_t seed) {
    return conditional::create_chain(likelihood, monitor, read_prior(model), read_parameters(mode),
                                     seed);
  });
}

// A matrix, draws by terms, of log likelihoods. `coefficients` has a column for each draw.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_evaluate_conditional_terms(const Rcpp::List& model,
                                                   const Rcpp::NumericMatrix& coefficients,
                                                   bool portable) {
  const conditional::Layout layout = read_layout(model);
  glue::check_fit_integrity(coefficients.nrow() ==
                            layout.compute_global_size() +
                                layout.level_count * layout.compute_local_size());
  const auto terms = Rcpp::as<Rcpp::DataFrame>(model["terms"]);
  conditional::Likelihood likelihood = read_likelihood(model, terms, portable);
  Rcpp::NumericMatrix values(coefficients.ncol(), terms.nrow());
  for (int draw = 0; draw < coefficients.ncol(); ++draw) {
    Rcpp::checkUserInterrupt();
    const std::vector<double> row = likelihood.compute_term_values(
        Eigen::Map<const VectorXd>(&coefficients(0, draw), coefficients.nrow()));
    std::copy(row.begin(), row.end(), values.row(draw).begin());
  }
  return values;
}
