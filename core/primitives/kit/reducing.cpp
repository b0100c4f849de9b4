#include "core/primitives/kit/reducing.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "core/oracle/broadcast.hpp"

namespace diffdnn {
namespace {

Dims kept_shape(const Case& c) { return masked(c.shapes[0], varying_dims(c.shapes[1])); }

}  // namespace

Loops reducing_loops(const Dims& dims, const Dims& kept, bool two_factors) {
  const Dims in = row_major_strides(dims);
  const Dims out = row_major_strides(kept);
  Loops loops;
  for (std::size_t d = 0; d < dims.size(); ++d)
    loops.push_back({dims[d], in[d], two_factors ? in[d] : 0, kept[d] == 1 ? 0 : out[d]});
  return loops;
}

std::vector<std::uint32_t> outputs_of(const Dims& dims, const Dims& kept) {
  std::vector<std::uint32_t> outputs(element_count(kept));
  std::ranges::iota(outputs, 0);
  return broadcast<std::uint32_t>(outputs, kept, dims);
}

void repair_kept_shape(Case& c) { c.shapes[1] = kept_shape(c); }

std::optional<std::string> kept_shape_obstacle(const Case& c) {
  if (c.shapes[1] == kept_shape(c)) return std::nullopt;
  return "undefined: a dim of the second shape is neither 1 nor that of the first";
}

void add_kept_shape_facts(const Case& c, std::string_view verb, Facts& facts) {
  const Mask varying = varying_dims(c.shapes[0]);
  const Mask cut = varying & ~varying_dims(c.shapes[1]);
  const auto add = [&](bool holds, std::string_view what) {
    if (holds) facts.push_back(fmt::format("{} {}", verb, what));
  };
  add(cut != 0 && cut == varying, "every dim");
  add(has_bit(cut, 0), "the batch");
  add(has_bit(cut, 1), "the channels");
  add((cut & std::bit_floor(varying)) != 0, "the last dim");
  add(std::popcount(cut) > 1, "several dims");
}

}  // namespace diffdnn
