// For primitives whose descriptor is a list of shapes of one rank: "2x3x4:2x1x4".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/case/primitive.hpp"

namespace diffdnn {

// A later shape with too few dims gets 1s on the right. Throws InputError.
std::vector<Dims> parse_shapes(std::string_view text, std::size_t least_count, std::size_t most_count);
std::string print_shapes(const std::vector<Dims>& shapes);
// The first `count` dims once the shapes are broadcast against each other.
Dims broadcast_shape(const std::vector<Dims>& shapes, std::size_t count = kMaxRank);

// The rank, from `least_rank` up with a weight for each, and then every extent but the last `own_dims`, which
// the primitive has knobs of its own for. Setting an extent leaves a shape that broadcasts in that dim alone.
// Rank grows and shrinks just before the own dims.
void add_shape_knobs(Knobs& knobs, Dim least_rank, std::vector<double> rank_weights,
                     std::size_t own_dims = 0);
// The dims in which one shape is 1 while another is not, in this share of cases.
Knob broadcast_knob(std::string name, std::size_t shape, double share, std::size_t own_dims = 0);

// The case without one dim, in its shapes, layouts and masks. The primitive adjusts its own numbers.
Case without_dim(Case c, std::size_t dim);
// The case without each dim in turn, and with each extent moved to a neighbouring dim.
std::vector<Case> forms_with_fewer_dims(const Case& c, std::size_t least_rank, std::size_t own_dims = 0);

}  // namespace diffdnn
