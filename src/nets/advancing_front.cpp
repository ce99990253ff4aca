#include <queue>

#include "linear_system.h"
#include "packing.h"

namespace bayesieve::nets {
namespace {

// Points are separated by this fraction more than `spacing`, so that a ring of neighbours still
// fits when curvature shortens its circumference.
constexpr double kSpacingSlack = 0.001;
// Beyond this count, only points at the target distance become contact neighbours.
constexpr std::size_t kMaxContactNeighbourCount = 10;

// Indices into the neighbours of the centre.
using ContactIndices = std::array<std::size_t, kMaxDimension - 1>;

// A position at the target distance from the centre and from each of its contact neighbours.
struct Candidate {
  // Of the centre and the contact neighbours. The smallest has the highest priority.
  double circumradius;
  Vector offset;
  ContactIndices contacts;
  std::size_t contact_count;

  bool operator<(const Candidate& other) const { return circumradius > other.circumradius; }
};

// Adds points around one point of the front. Offsets are in its whitened coordinates.
class Neighbourhood {
 public:
  Neighbourhood(PointSet& points, std::size_t centre_index, double spacing)
      : points_(&points),
        centre_(&points[centre_index]),
        local_metric_(points.build_local_metric(*centre_)),
        spacing_(spacing),
        target_distance_(spacing * (1 + kSpacingSlack)),
        dimension_(points.get_region().get_dimension()) {
    for (const Neighbour& neighbour :
         points.find_neighbours(*centre_, local_metric_, target_distance_ * 2.01))
      add_neighbour(neighbour);
    if (is_underdetermined() || dimension_ == 1) propose_from_all_contacts();
  }

  void insert_candidates() {
    while (!candidates_.empty()) {
      const Candidate candidate = candidates_.top();
      candidates_.pop();
      if (is_approximately_separated(candidate.offset) && refine_and_insert_candidate(candidate) &&
          is_underdetermined())
        propose_from_all_contacts();
    }
  }

 private:
  // An isolated point has too few neighbours to determine the position of a candidate.
  bool is_underdetermined() const { return contact_neighbours_.size() + 1 < dimension_; }

  void add_neighbour(const Neighbour& neighbour) {
    const Vector offset = local_metric_.whiten_offset(
        subtract_vector((*points_)[neighbour.index].position, centre_->position));
    neighbour_indices_.push_back(neighbour.index);
    neighbour_offsets_.push_back(scale_vector(neighbour.distance / compute_norm(offset), offset));
    if (contact_neighbours_.size() >= kMaxContactNeighbourCount &&
        neighbour.distance > target_distance_ * 1.01)
      return;
    const std::size_t last = neighbour_offsets_.size() - 1;
    if (dimension_ == 2) propose_candidates({last}, 1);
    for (std::size_t i = 0; i < contact_neighbours_.size(); ++i) {
      if (dimension_ == 3) propose_candidates({contact_neighbours_[i], last}, 2);
      for (std::size_t j = 0; j < i && dimension_ == 4; ++j)
        propose_candidates({contact_neighbours_[j], contact_neighbours_[i], last}, 3);
    }
    contact_neighbours_.push_back(last);
  }

  void propose_from_all_contacts() {
    ContactIndices contacts{};
    const std::size_t contact_count = std::min(contact_neighbours_.size(), dimension_ - 1);
    std::copy_n(contact_neighbours_.begin(), contact_count, contacts.begin());
    propose_candidates(contacts, contact_count);
  }

  // The two candidates are mirror images about the circumcentre of the centre and the contacts.
  void propose_candidates(const ContactIndices& contacts, std::size_t contact_count) {
    LinearSystem bisectors;
    for (std::size_t i = 0; i < contact_count; ++i) {
      const Vector& offset = neighbour_offsets_[contacts[i]];
      bisectors.add_equation(offset, compute_dot_product(offset, offset) / 2);
    }
    const Vector& circumcentre = bisectors.get_min_norm_solution();
    const double circumradius = compute_norm(circumcentre);
    if (!(circumradius < target_distance_)) return;
    const double height =
        std::sqrt(target_distance_ * target_distance_ - circumradius * circumradius);
    const Vector normal = bisectors.compute_null_vector(dimension_);
    for (const double signed_height : {-height, height}) {
      const Vector offset = add_multiple(circumcentre, signed_height, normal);
      if (is_approximately_separated(offset))
        candidates_.push({circumradius, offset, contacts, contact_count});
    }
  }

  bool is_approximately_separated(const Vector& offset) const {
    const double min_distance = spacing_ * std::max(0.97 - 2 * spacing_, 0.7);
    return std::all_of(
        neighbour_offsets_.begin(), neighbour_offsets_.end(), [&](const Vector& other) {
          const Vector difference = subtract_vector(offset, other);
          return compute_dot_product(difference, difference) > min_distance * min_distance;
        });
  }

  // Newton's method on the exact distances, with gradients from the local metric. Returns whether
  // a point was inserted.
  bool refine_and_insert_candidate(const Candidate& candidate) {
    Region& region = points_->get_region();
    Vector offset = candidate.offset;
    for (int iteration = 0; iteration < 12; ++iteration) {
      const Vector position =
          add_multiple(centre_->position, 1, local_metric_.unwhiten_offset(offset));
      if (!region.is_in_box(position)) return false;
      NetPoint point = region.make_point(position);
      LinearSystem newton_system;
      double max_residual = 0;
      const auto add_contact_equation = [&](const NetPoint& other, const Vector& gradient) {
        const double distance = points_->compute_distance(point, other);
        max_residual = std::max(max_residual, std::abs(distance - target_distance_));
        newton_system.add_equation(gradient, (target_distance_ - distance) * target_distance_);
        return distance;
      };
      const double centre_distance = add_contact_equation(*centre_, candidate.offset);
      for (std::size_t i = 0; i < candidate.contact_count; ++i) {
        const std::size_t contact = candidate.contacts[i];
        add_contact_equation((*points_)[neighbour_indices_[contact]],
                             subtract_vector(candidate.offset, neighbour_offsets_[contact]));
      }
      if (max_residual < (target_distance_ - spacing_) / 8)
        return try_insert_point(std::move(point), centre_distance);
      offset = add_multiple(offset, 1, newton_system.get_min_norm_solution());
    }
    return false;
  }

  bool try_insert_point(NetPoint point, double centre_distance) {
    const auto violates_spacing = [&](std::size_t index) {
      return points_->compute_distance(point, (*points_)[index]) < spacing_;
    };
    if (std::any_of(neighbour_indices_.begin(), neighbour_indices_.end(), violates_spacing) ||
        !points_->get_region().is_in_subset(point))
      return false;
    points_->add_point(std::move(point), local_metric_);
    add_neighbour({points_->size() - 1, centre_distance});
    return true;
  }

  PointSet* points_;
  const NetPoint* centre_;
  LocalMetric local_metric_;
  double spacing_;
  double target_distance_;
  std::size_t dimension_;
  // Indices into `points_`.
  std::vector<std::size_t> neighbour_indices_;
  // Each is rescaled so that its norm is the exact distance.
  std::vector<Vector> neighbour_offsets_;
  // Indices into the two vectors above.
  std::vector<std::size_t> contact_neighbours_;
  std::priority_queue<Candidate> candidates_;
};

}  // namespace

void advance_front(PointSet& points, std::size_t first_index, double spacing) {
  for (std::size_t index = first_index; index < points.size(); ++index)
    Neighbourhood(points, index, spacing).insert_candidates();
}

}  // namespace bayesieve::nets
