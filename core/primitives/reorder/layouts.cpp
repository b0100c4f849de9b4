#include "core/primitives/reorder/layouts.hpp"

#include <array>
#include <memory>

namespace diffdnn {
namespace {

// One spelling of a tag, and the ranks at which the public API has it.
struct Family {
  std::string_view tag;
  std::size_t least_rank;
  std::size_t most_rank;
  double weight;
  Mask compensation = 0;

  bool has(std::size_t rank) const { return least_rank <= rank && rank <= most_rank; }
};

constexpr double kRare = 0.12;
constexpr auto kFamilies = std::to_array<Family>({
    // Activations.
    {"abx", 1, kMaxRank, 6},
    {"axb", 1, kMaxRank, 3},
    {"aBx16b", 3, 6, 1.5},
    {"aBx8b", 3, 6, 1},
    {"aBx4b", 3, 6, 0.5},
    {"aBx32b", 3, 6, kRare},
    {"ABx16a16b", 2, 5, kRare},
    {"ABx32a32b", 2, 5, kRare},
    // Weights of convolutions and inner products.
    {"xba", 2, 5, 0.5, 1},
    {"Abx16a", 3, 5, kRare},
    {"Abx8a", 2, 5, kRare},
    {"Axb16a", 3, 5, kRare, 1},
    {"Axb8a", 2, 5, kRare},
    {"Axb64a", 3, 5, kRare},
    {"ABx16b16a", 2, 5, 0.4},
    {"ABx8b8a", 2, 5, kRare},
    {"ABx8a8b", 3, 5, kRare},
    {"ABx4b4a", 3, 5, kRare},
    {"ABx8b16a2b", 2, 5, 0.3},
    {"ABx8a16b2a", 3, 5, kRare},
    {"AxB16a2b", 3, 5, kRare},
    {"AxB16b64a2b", 2, 5, kRare},
    {"ABx4b16a4b", 2, 5, 0.3, 1},
    {"ABx4b32a4b", 2, 5, kRare, 1},
    {"ABx4b64a4b", 2, 5, kRare, 1},
    {"ABx2b8a4b", 3, 5, kRare, 1},
    {"ABx4a4b", 3, 5, kRare, 1},
    {"AxB16a4b", 3, 5, kRare, 1},
    {"AxB64a4b", 3, 5, kRare, 1},
    {"AxB16b32a4b", 2, 5, kRare, 1},
    {"ABx16b16a4b", 2, 5, kRare, 1},
    // The same with groups.
    {"xcab", 4, 6, 0.3, 3},
    {"aBCx16c16b", 4, 6, 0.3},
    {"aBCx16b16c", 3, 6, kRare},
    {"aBCx8c8b", 4, 6, kRare},
    {"aBCx8c16b2c", 4, 6, kRare},
    {"aBxc16b", 4, 6, kRare, 3},
    {"aBCx4c16b4c", 4, 6, 0.3, 3},
    {"aBCx2c8b4c", 4, 6, kRare, 3},
    {"aBCx4b4c", 4, 6, kRare, 3},
    {"aBxC16b4c", 4, 6, kRare, 3},
    {"aBCx16c16b4c", 4, 6, kRare, 3},
    {"Abcx16a", 6, 6, kRare, 3},
    {"Abcx8a", 4, 5, kRare, 3},
    {"Abcx4a", 4, 5, kRare, 3},
    // Weights of matmuls.
    {"BA16a16b", 2, 2, 0.3},
    {"BA16a64b", 2, 2, 0.3},
    {"BA8a24b", 2, 2, kRare},
    {"BA16a32b2a", 2, 2, 0.3},
    {"BA16a64b2a", 2, 2, 0.3},
    {"BA16a16b4a", 2, 2, 0.3, 2},
    {"BA16a48b4a", 2, 2, 0.3, 2},
    {"BA16a64b4a", 2, 2, 0.3, 2},
    {"aCB16b64c", 3, 3, 0.3},
    {"aCB16b32c2b", 3, 3, 0.3},
    {"aCB16b16c4b", 3, 3, 0.3, 5},
    {"aCB16b64c4b", 3, 3, 0.3, 5},
    {kPermuted, 1, kMaxRank, 1.5},
});

}  // namespace

Knob reorder_tag_knob(const std::string& name, std::size_t operand) {
  const auto by_rank = std::make_shared<Knobs>();
  for (std::size_t rank = 1; rank <= kMaxRank; ++rank) {
    TagChoices choices;
    for (const Family& family : kFamilies) {
      if (family.has(rank)) choices.push_back({family.tag, family.weight});
    }
    by_rank->push_back(tag_knob(name, operand, choices));
  }
  const auto of = [by_rank](const Case& c) -> const Knob& { return (*by_rank)[c.shapes[0].size() - 1]; };
  return {.name = by_rank->front().name,
          .get = [of](const Case& c) { return of(c).get(c); },
          .set = [of](Case& c, Dim value) { of(c).set(c, value); },
          .draw = [of](const Case& c, Random& random) { return of(c).draw(c, random); },
          .values = [of](const Case& c) { return of(c).values(c); }};
}

std::string draw_int8_weights_tag(std::size_t rank, Random& random) {
  std::vector<std::string_view> tags;
  for (const Family& family : kFamilies) {
    if (family.has(rank) && family.compensation != 0) tags.push_back(family.tag);
  }
  return tags.empty() ? plain_tag(rank) : parse_tag(random.pick(tags), rank);
}

Mask compensation_mask_of(const std::string& tag, std::size_t rank) {
  for (const Family& family : kFamilies) {
    if (family.compensation != 0 && family.has(rank) && parse_tag(family.tag, rank) == tag)
      return family.compensation;
  }
  return 0;
}

}  // namespace diffdnn
