#include "packing.h"

namespace bayesieve::nets {
namespace {

// The seeds of the packing domains are separated by this factor times cbrt(spacing).
constexpr double kDomainSizeFactor = 1.4;

struct Box {
  Vector centre;
  Vector half_widths;
};

// A box small enough for one local metric.
struct Tile {
  const Box& box;
  const NetPoint& centre;
  const LocalMetric& local_metric;
  // The exact radius divided by the approximate radius.
  double distortion;
};

// A part of a tile.
struct Cell {
  Box box;
  // The points that may cover part of the box.
  std::vector<Neighbour> neighbours;
  // The size of the point set when `neighbours` was searched for. They are stale if it has grown.
  std::size_t point_count;
};

class CoveringBuilder {
 public:
  CoveringBuilder(PointSet& points, double spacing, double covering_radius,
                  std::size_t max_point_count)
      : points_(&points),
        region_(&points.get_region()),
        spacing_(spacing),
        covering_radius_(covering_radius),
        max_point_count_(max_point_count) {}

  // Curvature distorts a regular pattern more as it widens, so a single pattern would have uneven
  // density at any spacing. Many packing domains grow at once instead. Their size balances that
  // distortion against the gaps at their boundaries.
  void build_covering() {
    const double seed_spacing = std::max(kDomainSizeFactor * std::cbrt(spacing_), spacing_);
    visit_tiles(seed_spacing / 6, [&](const Tile& tile) {
      if (points_->find_neighbours(tile.centre, tile.local_metric, seed_spacing).empty() &&
          region_->is_in_subset(tile.centre))
        points_->add_point(tile.centre, tile.local_metric);
    });
    advance_front(*points_, 0, spacing_);
    visit_tiles(2 * covering_radius_, [&](const Tile& tile) { cover_tile(tile); });
  }

 private:
  template <typename Visitor>
  void visit_tiles(double max_radius, Visitor visit_tile) {
    const Vector half_widths = scale_vector(0.5, region_->compute_widths());
    std::vector<Box> stack = {
        {add_multiple(region_->get_lower_corner(), 1, half_widths), half_widths}};
    while (!stack.empty()) {
      const Box box = stack.back();
      stack.pop_back();
      const NetPoint centre = region_->make_point(box.centre);
      const LocalMetric local_metric = points_->build_local_metric(centre);
      const double local_radius = approximate_radius(box, local_metric);
      const double radius =
          local_radius > max_radius ? local_radius : compute_exact_radius(box, centre);
      if (radius > max_radius) {
        for (const Box& half : bisect_box(box, local_metric, centre)) stack.push_back(half);
      } else {
        visit_tile({box, centre, local_metric, radius / local_radius});
      }
      if (points_->size() > max_point_count_) throw NetSizeError(max_point_count_);
    }
  }

  std::size_t count_corners() const { return 1U << region_->get_dimension(); }

  // Bit j of `corner` is the sign on axis j.
  static Vector compute_corner_offset(const Box& box, std::size_t corner) {
    Vector offset = box.half_widths;
    for (std::size_t j = 0; j < offset.size(); ++j) offset[j] *= (corner >> j & 1U) != 0 ? 1 : -1;
    return offset;
  }

  NetPoint make_corner_point(const Box& box, std::size_t corner) const {
    return region_->make_point(add_multiple(box.centre, 1, compute_corner_offset(box, corner)));
  }

  // Opposite corners are equidistant in a local metric, so half of the corners suffice.
  double approximate_radius(const Box& box, const LocalMetric& local_metric) const {
    double radius = 0;
    for (std::size_t corner = 0; corner < count_corners() / 2; ++corner) {
      radius =
          std::max(radius, local_metric.approximate_distance(compute_corner_offset(box, corner)));
    }
    return radius;
  }

  double compute_exact_radius(const Box& box, const NetPoint& centre) const {
    double radius = 0;
    for (std::size_t corner = 0; corner < count_corners(); ++corner) {
      radius = std::max(radius, points_->compute_distance(centre, make_corner_point(box, corner)));
    }
    return radius;
  }

  // A local metric is inaccurate over a large ball, and near a bound of the family.
  bool requires_exact_distances() const {
    return covering_radius_ > 0.15 || region_->includes_family_bound();
  }

  // Splits the side that is longest in the Hellinger distance.
  std::array<Box, 2> bisect_box(const Box& box, const LocalMetric& local_metric,
                                const NetPoint& centre) const {
    const Vector region_widths = region_->compute_widths();
    Vector side_lengths{};
    for (std::size_t j = 0; j < region_->get_dimension(); ++j) {
      const Vector offset = scale_vector(box.half_widths[j], make_unit_vector(j));
      const auto compute_face_distance = [&](double sign) {
        return points_->compute_distance(
            centre, region_->make_point(add_multiple(box.centre, sign, offset)));
      };
      side_lengths[j] = requires_exact_distances()
                            ? compute_face_distance(1) + compute_face_distance(-1)
                            : local_metric.approximate_distance(offset);
      // A side of length zero through the centre can have positive length at the corners.
      side_lengths[j] += 1e-3 * covering_radius_ * box.half_widths[j] / region_widths[j];
    }
    const auto axis = static_cast<std::size_t>(
        std::max_element(side_lengths.begin(), side_lengths.end()) - side_lengths.begin());
    std::array<Box, 2> halves = {box, box};
    for (Box& half : halves) half.half_widths[axis] /= 2;
    halves[0].centre[axis] -= halves[0].half_widths[axis];
    halves[1].centre[axis] += halves[1].half_widths[axis];
    return halves;
  }

  // Whether one point covers the whole cell. If none does, `cell.neighbours` is up to date.
  bool is_covered(Cell& cell, const NetPoint& centre, const LocalMetric& local_metric,
                  double radius) const {
    if (cell.point_count != points_->size()) {
      cell = {cell.box, points_->find_neighbours(centre, local_metric, covering_radius_ + radius),
              points_->size()};
      return !cell.neighbours.empty() &&
             cell.neighbours.front().distance + radius < covering_radius_;
    }
    std::vector<Neighbour> neighbours;
    for (const Neighbour& neighbour : cell.neighbours) {
      const double distance = points_->compute_distance(centre, (*points_)[neighbour.index]);
      if (distance + radius < covering_radius_) return true;
      if (distance < covering_radius_ + radius) neighbours.push_back({neighbour.index, distance});
    }
    std::sort(neighbours.begin(), neighbours.end(),
              [](const Neighbour& a, const Neighbour& b) { return a.distance < b.distance; });
    cell.neighbours = std::move(neighbours);
    return false;
  }

  bool has_corner_in_subset(const Box& box) const {
    for (std::size_t corner = 0; corner < count_corners(); ++corner) {
      if (region_->is_in_subset(make_corner_point(box, corner))) return true;
    }
    return false;
  }

  void cover_tile(const Tile& tile) {
    const LocalMetric& local_metric = tile.local_metric;
    const double safety_factor = std::max(tile.distortion, 1.0) * (1.02 + 4 * covering_radius_);
    for (std::vector<Cell> stack = {{tile.box, {}, SIZE_MAX}}; !stack.empty();) {
      Cell cell = std::move(stack.back());
      stack.pop_back();
      const NetPoint centre = region_->make_point(cell.box.centre);
      const double radius = requires_exact_distances()
                                ? 1.02 * compute_exact_radius(cell.box, centre)
                                : safety_factor * approximate_radius(cell.box, local_metric);
      if (is_covered(cell, centre, local_metric, radius)) continue;
      if (cell.neighbours.empty() || cell.neighbours.front().distance >= covering_radius_) {
        if (region_->is_in_subset(centre)) {
          points_->add_point(centre, local_metric);
          advance_front(*points_, points_->size() - 1, spacing_);
        } else if (radius < covering_radius_ / 2 && !has_corner_in_subset(cell.box)) {
          continue;
        }
      }
      if (radius < kCoveringTolerance * covering_radius_) continue;
      for (const Box& half : bisect_box(cell.box, local_metric, centre))
        stack.push_back({half, cell.neighbours, cell.point_count});
    }
  }

  PointSet* points_;
  Region* region_;
  double spacing_;
  double covering_radius_;
  std::size_t max_point_count_;
};

}  // namespace

void cover_region(PointSet& points, double spacing, double covering_radius,
                  std::size_t max_point_count) {
  CoveringBuilder(points, spacing, covering_radius, max_point_count).build_covering();
}

}  // namespace bayesieve::nets
