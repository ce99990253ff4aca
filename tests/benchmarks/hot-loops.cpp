// Times the vector routines on arrays that fit in the first-level cache. hot-loops.R compiles this.
#include <Rcpp.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "simd/widest.cpp"  // NOLINT(bugprone-suspicious-include)

const bayesieve::simd::Routines& bayesieve::simd::get_portable_routines() {
  Rcpp::stop("This benchmark needs AVX2.");
}

namespace {

namespace simd = bayesieve::simd;

constexpr std::size_t kRowCount = 192;

// The fastest of several runs, which other processes disturb least.
template <typename Function>
double measure_nanoseconds(Function function) {
  constexpr int kCallCount = 2000;
  double fastest = HUGE_VAL;
  for (int run = 0; run < 100; ++run) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < kCallCount; ++call) function();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    fastest = std::min(fastest, time.count() / kCallCount);
  }
  return fastest;
}

// 12 * kRowCount multiply-adds, in enough independent chains to hide their latency.
BAYESIEVE_TARGET __attribute__((noinline)) void run_multiply_adds(double* values) {
  std::array<simd::avx2::Vector, 12> chains{};
  std::memcpy(chains.data(), values, sizeof chains);
  for (std::size_t i = 0; i < kRowCount; ++i) {
#pragma GCC unroll 12
    for (simd::avx2::Vector& chain : chains) chain = chain * 0.5 + 0.25;
  }
  std::memcpy(values, chains.data(), sizeof chains);
}

}  // namespace

// The nanoseconds that each routine takes for one vector of rows, and that of one multiply-add.
// [[Rcpp::export]]
Rcpp::NumericVector time_routines() {
  const simd::Routines& routines = simd::get_widest_routines();
  std::vector<double> inputs(8 * kRowCount);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = 0.1 + 0.002 * static_cast<double>(i);
  std::vector<double> outputs(10 * kRowCount + 24);
  const std::vector<float> positions(inputs.begin(), inputs.end());
  std::vector<float> workspace(4 * kRowCount);
  const double* x = inputs.data();
  double* out = outputs.data();
  double* extra = out + kRowCount + 8;
  float* mixture = workspace.data() + 3 * kRowCount;
  const simd::FloatRows floats = {positions.data(), kRowCount, 0.3F, 2, workspace.data()};
  const simd::RowBlocks table = {x, nullptr, 4, kRowCount};
  const std::array<simd::ScaledVector, 3> summands = {{{1, x}, {1, x + 200}, {1, x + 400}}};

  Rcpp::NumericVector times;
  const auto add_time = [&](const char* name, std::size_t vector_count, auto function) {
    times.push_back(measure_nanoseconds(function) / static_cast<double>(vector_count), name);
  };
  constexpr std::size_t kCount = kRowCount / 4;
  add_time("peak", 12 * kRowCount, [&] { run_multiply_adds(out); });
  add_time("compute_densities", kCount, [&] {
    routines.compute_densities(x, kRowCount, {0.3, 0.5}, out, {});
  });
  add_time("compute_probabilities", kCount, [&] {
    routines.compute_probabilities(x, kRowCount, {0.3, 0.5}, out, {});
  });
  add_time("sum_weighted_logs", kCount, [&] { routines.sum_weighted_logs(x, x, kRowCount); });
  add_time("combine_vectors", kCount,
           [&] { routines.combine_vectors(summands.data(), 3, kRowCount, out); });
  add_time("add_point_densities", kCount / 2,
           [&] { routines.add_point_densities(floats, 0, mixture); });
  add_time("sum_point_scores", kCount / 2,
           [&] { routines.sum_point_scores(floats, positions.data()); });
  add_time("add_cell_probabilities", kCount / 2,
           [&] { routines.add_cell_probabilities(floats, 0, mixture); });
  add_time("compute_scale_mixtures", kCount, [&] {
    routines.compute_scale_mixtures(table, {x, x, x, x, 10, 0.01}, out, extra);
  });
  add_time("add_weighted_moments", kCount, [&] {
    routines.add_weighted_moments(table, {x, x, x, x, 1}, nullptr, out);
  });
  add_time("compute_row_log_densities", kCount, [&] {
    routines.compute_row_log_densities({x, kRowCount, 2}, x, out, extra);
  });
  add_time("add_matrix_product", kCount,
           [&] { routines.add_matrix_product(x, kRowCount, 8, x, out); });
  add_time("add_transposed_product", kCount,
           [&] { routines.add_transposed_product(x, kRowCount, 8, x, out); });
  return times;
}
