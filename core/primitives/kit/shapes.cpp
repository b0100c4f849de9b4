#include "core/primitives/kit/shapes.hpp"

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

std::size_t rank_of(const Case& c) { return c.shapes.front().size(); }

Dim extent_of(const std::vector<Dims>& shapes, std::size_t dim) {
  const auto found = std::ranges::find_if(shapes, [&](const Dims& shape) { return shape[dim] != 1; });
  return found == shapes.end() ? 1 : (*found)[dim];
}

void set_extent(Case& c, std::size_t dim, Dim extent) {
  const Dim old = extent_of(c.shapes, dim);
  for (Dims& shape : c.shapes) {
    if (shape[dim] != 1 || old == 1) shape[dim] = extent;
  }
}

void set_rank(Case& c, std::size_t rank, std::size_t own_dims) {
  while (rank_of(c) > rank) {
    const std::size_t last = rank_of(c) - own_dims - 1;
    c = without_dim(std::move(c), last);
  }
  for (Dims& shape : c.shapes)
    shape.insert(shape.end() - static_cast<std::ptrdiff_t>(own_dims), rank - shape.size(), 1);
}

// Applies `change` to every mask over the dims.
template <class Change>
void change_masks(Case& c, Change change) {
  for (Operand& operand : c.operands) operand.runtime = change(operand.runtime);
  for (PostOp& post_op : c.attributes.post_ops) post_op.mask = change(post_op.mask);
  for (Quants* quants : {&c.attributes.scales, &c.attributes.zero_points, &c.attributes.reductions}) {
    for (Quant& quant : *quants) quant.mask = change(quant.mask);
  }
}

}  // namespace

std::vector<Dims> parse_shapes(std::string_view text, std::size_t least_count, std::size_t most_count) {
  const auto fields = split(text, ':');
  if (fields.size() < least_count || fields.size() > most_count) {
    refuse("expected {} shapes separated by colons, not {}",
           least_count == most_count ? fmt::format("{}", least_count)
                                     : fmt::format("{} to {}", least_count, most_count),
           fields.size());
  }
  std::vector<Dims> shapes;
  for (const auto field : fields) {
    shapes.push_back(parse_dims(field));
    if (shapes.back().size() > shapes.front().size())
      refuse("the shape {} has more dims than the first", field);
    shapes.back().resize(shapes.front().size(), 1);
  }
  return shapes;
}

std::string print_shapes(const std::vector<Dims>& shapes) {
  std::string text;
  for (const Dims& shape : shapes) text += (text.empty() ? "" : ":") + print_dims(shape);
  return text;
}

Dims broadcast_shape(const std::vector<Dims>& shapes, std::size_t count) {
  Dims dims(std::min(count, shapes.front().size()));
  for (std::size_t dim = 0; dim < dims.size(); ++dim) dims[dim] = extent_of(shapes, dim);
  return dims;
}

void add_shape_knobs(Knobs& knobs, Dim least_rank, std::vector<double> rank_weights, std::size_t own_dims) {
  knobs.push_back(structure_knob("rank",
                                 {[](const Case& c) -> Dim { return rank_of(c); },
                                  [=](Case& c, const Dim& rank) { set_rank(c, rank, own_dims); }},
                                 least_rank, std::move(rank_weights)));
  for (std::size_t dim = 0; dim + own_dims < kMaxRank; ++dim) {
    const bool channels = dim == 1 && own_dims == 0;
    const Field<Dim> extent([=](const Case& c) { return extent_of(c.shapes, dim); },
                            [=](Case& c, const Dim& value) { set_extent(c, dim, value); });
    const Dim typical = channels ? 80 : own_dims > 0 ? 5 : dim == 0 ? 8 : 36;
    knobs.push_back(size_knob(fmt::format("dim {}", dim), extent, 1, typical, own_dims > 0 ? 70 : 2100)
                        .sometimes(channels ? 0.95 : 0.85)
                        .when([=](const Case& c) { return dim + own_dims < rank_of(c); }));
  }
}

Knob broadcast_knob(std::string name, std::size_t shape, double share, std::size_t own_dims) {
  const auto allowed = [=](const Case& c) {
    return varying_dims(broadcast_shape(c.shapes, rank_of(c) - own_dims));
  };
  const auto set = [=](Case& c, const Mask& mask) {
    const Dims dims = masked(broadcast_shape(c.shapes, rank_of(c) - own_dims), ~mask);
    std::ranges::copy(dims, c.shapes[shape].begin());
  };
  return mask_knob(std::move(name),
                   {[=](const Case& c) { return allowed(c) & ~varying_dims(c.shapes[shape]); }, set}, allowed)
      .sometimes(share)
      .labelled([](Dim mask) { return mask == 0 ? "no" : "yes"; });
}

Case without_dim(Case c, std::size_t dim) {
  for (Dims& shape : c.shapes) shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(dim));
  for (Operand& operand : c.operands) drop_dim(operand.layout, dim);
  for (PostOp& post_op : c.attributes.post_ops) drop_dim(post_op.layout, dim);
  change_masks(c, [=](Mask mask) { return without_dim(mask, dim); });
  return c;
}

std::vector<Case> forms_with_fewer_dims(const Case& c, std::size_t least_rank, std::size_t own_dims) {
  const std::size_t count = rank_of(c) - own_dims;
  std::vector<Case> forms;
  for (std::size_t dim = 0; dim < count && rank_of(c) > least_rank; ++dim)
    forms.push_back(without_dim(c, dim));
  for (std::size_t dim = 0; dim + 1 < count; ++dim) {
    Case& swapped = forms.emplace_back(c);
    for (Dims& shape : swapped.shapes) std::swap(shape[dim], shape[dim + 1]);
    change_masks(swapped, [=](Mask mask) {
      return has_bit(mask, dim) == has_bit(mask, dim + 1) ? mask : mask ^ (Mask{3} << dim);
    });
  }
  return forms;
}

}  // namespace diffdnn
