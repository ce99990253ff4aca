// The likelihood of a response whose distribution is a normal mixture plus atoms. Each predictor is
// linear in the first few columns of a design. The predictors are those of simd::RowMixtures, and
// then the log odds of each atom against the continuous part.
#ifndef BAYESIEVE_CONDITIONAL_LIKELIHOOD_H
#define BAYESIEVE_CONDITIONAL_LIKELIHOOD_H

#include <memory>
#include <vector>

#include "../simd/routines.h"
#include "arrow_matrix.h"

namespace bayesieve::conditional {

// The coefficients are the global ones of each predictor in turn, and then for each level of the
// grouping factor, the local ones of each predictor.
struct Layout {
  Index component_count;
  Index atom_count;
  Index level_count;
  // The numbers of columns that each predictor reads.
  std::vector<Index> global_counts;
  std::vector<Index> local_counts;
  // Added to each predictor.
  std::vector<double> offsets;

  Index get_predictor_count() const { return static_cast<Index>(global_counts.size()); }
  Index compute_global_size() const;
  Index compute_local_size() const;
};

// A point if `lower` equals `upper`, and otherwise an interval. A negative weight is a truncation.
struct Term {
  double lower;
  double upper;
  double weight;
  // The term's row in the design.
  Index row;
  // Whether the continuous part contributes. The atoms first_atom to end_atom - 1 do.
  bool is_continuous;
  Index first_atom;
  Index end_atom;
};

// Non-owning.
struct Design {
  Eigen::Map<const MatrixXd> global;
  Eigen::Map<const MatrixXd> local;
  const int* levels;
};

// Terms of one level and one kind, with their rows of the design, padded for the vector routines.
struct Chunk {
  Index level;
  bool has_points;
  // The index of each term, without the padding.
  std::vector<Index> indices;
  std::vector<Term> terms;
  VectorXd lower;
  VectorXd upper;
  VectorXd weights;
  MatrixXd global;
  MatrixXd local;
};

std::vector<Chunk> build_chunks(const std::vector<Term>& terms, const Design& design);

// A copy shares the data, and has its own workspace.
class Likelihood {
 public:
  Likelihood(std::vector<Chunk> chunks, Layout layout, const simd::Routines& routines);

  // NaN if the probability of a truncation term underflows.
  double compute_log_likelihood(const VectorXd& coefficients, VectorXd& gradient);
  // Minus the Hessian.
  ArrowMatrix compute_information(const VectorXd& coefficients);
  // The unweighted log likelihood of each term.
  std::vector<double> compute_term_values(const VectorXd& coefficients);

 private:
  // Calls `visit(predictor, columns, count, first)` for each run of `count` coefficients that
  // starts at `first`, and multiplies the first columns of `columns`.
  template <typename Visit>
  void visit_runs(const Chunk& chunk, Visit visit) const;
  void compute_predictors(const Chunk& chunk, const VectorXd& coefficients);
  // From the predictors, fills `values_` and `slopes_`.
  void evaluate_terms(const Chunk& chunk);
  void add_atoms(const Chunk& chunk);
  void add_chunk_information(const Chunk& chunk, MatrixXd& information);

  std::shared_ptr<const std::vector<Chunk>> chunks_;
  Layout layout_;
  Index global_size_;
  Index local_size_;
  const simd::Routines* routines_;
  // Column-major, with as many rows as the current chunk.
  VectorXd predictors_;
  VectorXd slopes_;
  VectorXd values_;
  VectorXd padded_run_;
};

}  // namespace bayesieve::conditional

#endif
