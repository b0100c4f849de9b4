#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <memory>
#include <numeric>

#include "core/case/knob.hpp"
#include "core/case/primitive.hpp"

namespace diffdnn {
namespace {

// Only this many of the innermost dims are permuted.
constexpr std::size_t kPermutedDims = 5;
// The most elements that a huge stride may span: past 2^32 for any type, yet little address space.
constexpr Dim kHugeSpan = Dim{9} << 29;

// The tags that a knob can take at one rank, simplest first.
struct Menu {
  std::vector<std::string> tags;
  std::vector<double> weights;

  void add(const std::string& tag, double weight) {
    const auto index = static_cast<std::size_t>(std::ranges::find(tags, tag) - tags.begin());
    if (index == tags.size()) {
      tags.push_back(tag);
      weights.push_back(0);
    }
    weights[index] += weight;
  }

  Menu(const TagChoices& choices, std::size_t rank) {
    for (const auto& [text, weight] : choices) {
      if (text == kTransposed) {
        add(transposed_tag(rank), weight);
      } else if (text == kPermuted) {
        std::string tag = plain_tag(rank);
        const auto first = tag.end() - static_cast<std::ptrdiff_t>(std::min(rank, kPermutedDims));
        const double count = std::tgamma(static_cast<double>(tag.end() - first) + 1);
        do {
          add(tag, weight / count);
        } while (std::next_permutation(first, tag.end()));
      } else if (rank != 2 || !text.starts_with("aBx")) {  // The public API has no aB16b.
        add(parse_tag(text, rank), weight);
      }
    }
  }
};

// Built on first use, since most runs touch few ranks.
class Menus {
 public:
  explicit Menus(TagChoices choices) : choices_(std::move(choices)) {}

  const Menu& at(std::size_t rank) {
    if (!menus_[rank]) menus_[rank].emplace(choices_, rank);
    return *menus_[rank];
  }

 private:
  TagChoices choices_;
  std::array<std::optional<Menu>, kMaxRank + 1> menus_;
};

Condition has_plain_tag(std::size_t operand) {
  return [=](const Case& c) {
    if (operand >= c.operands.size()) return false;
    const Layout& layout = c.operands[operand].layout;
    return layout.is_explicit() && !layout.is_blocked();
  };
}

Dim draw_gap(const Case& c, std::size_t operand, std::size_t dim, Random& random) {
  const Dims dims = c.primitive->dims(c, operand);
  Layout layout = c.operands[operand].layout;
  refit(layout, dims);
  if (!layout.is_strided() || dim >= dims.size()) return 0;
  const Dim dense = strides_of(layout, dims)[dim] - layout.gaps[dim];
  const auto order = dim_order(layout.tag);
  if (dim == order.back()) return random.chance(0.03) ? 1 : 0;
  if (dim == order.front() && dims[dim] > 1 && random.chance(0.15)) {
    return (kHugeSpan >> random.between(0, 3)) / (dims[dim] - 1);
  }
  // As in a view of a larger tensor, or a row padded for alignment.
  const auto aligned = static_cast<Dim>(std::bit_ceil<std::uint64_t>(dense + 1)) - dense;
  return random.pick<Dim>({0, 0, 0, 1, random.between(1, 17), aligned, dense, dense, 3 * dense});
}

}  // namespace

Knob tag_knob(std::string name, const Field<std::string>& field, DimsOf dims, const TagChoices& choices) {
  const auto menu = [menus = std::make_shared<Menus>(choices), dims = std::move(dims)](
                        const Case& c) -> const Menu& { return menus->at(dims(c).size()); };
  return {.name = std::move(name),
          .get = [menu, get = field.get](const Case& c) -> Dim {
            const auto& tags = menu(c).tags;
            return std::ranges::find(tags, get(c)) - tags.begin();
          },
          .set =
              [menu, set = field.set](Case& c, Dim index) {
                const auto& tags = menu(c).tags;
                if (std::cmp_less(index, tags.size())) set(c, tags[index]);
              },
          .draw = [menu](const Case& c, Random& random) -> Dim { return random.weighted(menu(c).weights); },
          .values =
              [menu](const Case& c) {
                constexpr std::size_t kMostTried = 30;
                std::vector<Dim> values(std::min(menu(c).tags.size(), kMostTried));
                std::ranges::iota(values, 0);
                return values;
              }};
}

Knob tag_knob(const std::string& name, std::size_t operand, const TagChoices& choices) {
  return tag_knob(
             name + " tag", DIFFDNN_FIELD(operands[operand].layout.tag),
             [=](const Case& c) { return c.primitive->dims(c, operand); }, choices)
      .when([=](const Case& c) { return operand < c.operands.size(); });
}

void add_stride_knobs(Knobs& knobs, const std::string& name, std::size_t operand, double share) {
  const Field<bool> strided([=](const Case& c) { return c.operands[operand].layout.is_strided(); },
                            [=](Case& c, const bool& on) {
                              Layout& layout = c.operands[operand].layout;
                              layout.gaps.resize(on ? layout.tag.size() : 0);
                            });
  knobs.push_back(flag_knob(name + " strides", strided, share).when(has_plain_tag(operand)).labelled({}));
  for (std::size_t dim = 0; dim < kMaxRank; ++dim) {
    Knob gap = size_knob(fmt::format("{} gap {}", name, dim),
                         DIFFDNN_FIELD(operands[operand].layout.gaps[dim]), 0, 0, 0);
    gap.draw = [=](const Case& c, Random& random) { return draw_gap(c, operand, dim, random); };
    knobs.push_back(std::move(gap).when([=](const Case& c) {
      return operand < c.operands.size() && dim < c.operands[operand].layout.gaps.size();
    }));
  }
}

Knob offset_knob(const std::string& name, std::size_t operand, double share) {
  return choice_knob<Dim>(name + " offset", DIFFDNN_FIELD(operands[operand].layout.offset),
                          {{0, 1 - share}, {1, share / 2}, {3, share / 2}})
      .when(has_plain_tag(operand));
}

}  // namespace diffdnn
