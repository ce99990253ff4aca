#ifndef BAYESIEVE_MIXTURE_JOINT_TERMS_H
#define BAYESIEVE_MIXTURE_JOINT_TERMS_H

#include <cstddef>
#include <vector>

#include "../likelihood.h"
#include "student.h"

namespace bayesieve::mixture::joint {

// Each matrix has a column for each row of the data.
struct Table {
  // NaN is missing.
  MatrixXd values;
  // Of a rounded value within its cell.
  MatrixXd variances;
  // Indices among the levels of all the factors. -1 is missing.
  Eigen::MatrixXi levels;
  VectorXd weights;
};

// A component's expected sufficient statistics, in which each row has its weight times its
// responsibility. The moments also have its expected precision factor.
struct Statistics {
  double count;
  // The part of `count` whose component or values are uncertain.
  double uncertain_count;
  double moment_weight;
  VectorXd mean;
  MatrixXd scatter;
  VectorXd level_counts;
};

// The rows of a table, as the vector routines read them.
//
// Missing entries are integrated out. A rounded value stands for a distribution over its cell, and
// the squared distance from a component is replaced by its expectation. That bounds the density at
// a tie, so no component gains by collapsing onto one.
class Terms {
 public:
  Terms(const Table& table, const simd::Routines& routines);

  const Likelihood& get_likelihood() const { return likelihood_; }
  // The table's row for each element of a column. Padding repeats a row, with weight zero.
  const std::vector<Index>& get_source_rows() const { return source_rows_; }
  Index get_source_row_count() const { return source_row_count_; }
  // The densities are followed by their products with the expected precision factor.
  Column create_column() const {
    Column column(2 * likelihood_.get_row_count(), 1);
    return column;
  }
  static bool has_proposal_locations() { return true; }

  void fill_column(const Student& student, Column& column) const;
  Statistics compute_statistics(const Student& student, double weight, const Column& column,
                                const Column& mixture) const;

 private:
  class Imputation;

  // Consecutive blocks whose rows have the same number of missing values.
  struct Segment {
    std::size_t first;
    std::size_t size;
    std::size_t missing_count;
    std::vector<std::size_t> missing_columns;
  };

  simd::RowBlocks get_blocks(std::size_t first, std::size_t size) const;

  std::size_t dimension_;
  Index source_row_count_;
  std::vector<Index> source_rows_;
  std::vector<Segment> segments_;
  std::vector<double> values_;
  std::vector<double> variances_;
  std::vector<std::vector<int>> levels_;
  Likelihood likelihood_;
};

}  // namespace bayesieve::mixture::joint

#endif
