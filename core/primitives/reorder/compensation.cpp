#include "core/primitives/reorder/compensation.hpp"

#include <fmt/ranges.h>

#include "core/oracle/range.hpp"
#include "core/primitives/kit/reducing.hpp"
#include "core/primitives/reorder/layouts.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// Case::integers holds the mask of each of these, or 0. The sums lie in the buffer in this order.
constexpr auto kNames = std::to_array<std::string_view>({"s8s8_comp", "zp_comp"});
constexpr auto kLoggedNames = std::to_array<std::string_view>({"s8m", "zpm"});
constexpr auto kArgs = std::to_array<Arg>({DNNL_ARG_DST_1, DNNL_ARG_DST_2});
// Each sum is that of the stored weights, negated, times this: a signed source is shifted by 128.
constexpr auto kFactors = std::to_array<double>({128, 1});
constexpr std::array kIsasWithoutVnni{Isa::sse41, Isa::avx, Isa::avx2, Isa::avx512_core};
constexpr std::size_t kSignedSource = 0;
constexpr std::size_t kZeroPoint = 1;

// oneDNN asserts that a mask is one of these.
bool is_known(Mask mask, std::size_t rank) {
  return std::ranges::contains(std::array{1U, 2U, 3U, 5U, 13U, 27U}, mask) && mask < full_mask(rank);
}

// The sums follow the order and the blocks of the weights. In every layout that a kernel asks for, that makes
// them row-major: groups come in blocks only when each has one channel.
bool has_row_major_sums(const Case& c) {
  const std::string& tag = c.operands[kReorderDst].layout.tag;
  if (!c.operands[kReorderDst].layout.is_explicit()) return true;
  std::vector<std::size_t> kept = dim_order(tag);
  std::erase_if(kept, [&](std::size_t dim) {
    return !has_bit(compensation_mask(c), dim) || (c.shapes[0][dim] == 1 && block_size(tag, dim) == 1);
  });
  return std::ranges::is_sorted(kept) && std::ranges::all_of(kept, [&](std::size_t dim) {
           return dim == kept.back() || block_size(tag, dim) == 1;
         });
}

}  // namespace

Mask compensation_mask(const Case& c) { return c.integers[kSignedSource] | c.integers[kZeroPoint]; }

void set_compensation_mask(Case& c, Mask mask) {
  for (Dim& own : c.integers) own = own == 0 ? 0 : mask;
}

Option compensation_option() {
  const auto parse = [](Case& c, std::string_view text) {
    if (text.empty()) return;
    for (const auto entry : split(text, '+')) {
      const auto fields = split(entry, ':');
      if (fields.size() != 2) refuse("expected FLAG:MASK, such as s8s8_comp:1");
      c.integers[parse_index(kNames, fields[0], "flag")] =
          parse_integer(fields[1], "a mask", 1, full_mask(kMaxRank));
    }
  };
  const auto print = [](const Case& c) {
    std::vector<std::string> entries;
    for (std::size_t kind = 0; kind < kNames.size(); ++kind) {
      if (c.integers[kind] != 0) entries.push_back(fmt::format("{}:{}", kNames[kind], c.integers[kind]));
    }
    return fmt::format("{}", fmt::join(entries, "+"));
  };
  return {"oflag", "", parse, print};
}

std::string logged_compensation(const LoggedCall::Memory& dst) {
  std::vector<std::string> entries;
  for (const std::string& extra : dst.extras) {
    for (std::size_t kind = 0; kind < kNames.size(); ++kind) {
      if (extra.starts_with(kLoggedNames[kind]))
        entries.push_back(fmt::format("{}:{}", kNames[kind], extra.substr(kLoggedNames[kind].size())));
    }
  }
  return fmt::format("{}", fmt::join(entries, "+"));
}

Knob compensation_knob(double share) {
  const auto get = [](const Case& c) -> Dim {
    return (c.integers[kSignedSource] != 0 ? 1 : 0) + (c.integers[kZeroPoint] != 0 ? 2 : 0);
  };
  const auto set = [](Case& c, const Dim& kinds) {
    Mask mask = compensation_mask(c);
    if (mask == 0) mask = compensation_mask_of(c.operands[kReorderDst].layout.tag, c.shapes[0].size());
    for (const std::size_t kind : {kSignedSource, kZeroPoint})
      c.integers[kind] = has_bit(kinds, kind) ? mask : 0;
  };
  return index_knob("compensation", {get, set}, {1 - share, share / 3, share / 3, share / 3});
}

void add_compensation_facts(const Case& c, Facts& facts) {
  if (compensation_mask(c) != 0) facts.emplace_back("dst has compensation");
  for (std::size_t kind = 0; kind < kNames.size(); ++kind) {
    if (c.integers[kind] != 0) facts.push_back(fmt::format("dst has {}", kNames[kind]));
  }
}

void repair_compensation(Case& c) {
  const Mask mask = compensation_mask(c);
  Operand& dst = c.operands[kReorderDst];
  if (dst.type != DataType::s8 || !is_known(mask, c.shapes[0].size()) || !has_row_major_sums(c))
    return set_compensation_mask(c, 0);
  set_compensation_mask(c, mask);
  dst.layout = {.tag = dst.layout.tag};
  for (Operand& operand : c.operands) operand.runtime = 0;
  c.attributes.zero_points.clear();
  c.attributes.post_ops.clear();
}

std::optional<std::string> compensation_obstacle(const Case& c) {
  if (compensation_mask(c) == 0) return std::nullopt;
  if (!has_row_major_sums(c)) return "no reference for compensation in an order that no kernel asks for";
  Case repaired = c;
  repair_compensation(repaired);
  if (repaired == c) return std::nullopt;
  return "undefined: compensation needs a dense s8 dst, one mask that kernels use, fixed dims, and no zero "
         "point or post-op";
}

void plan_compensation(const Case& c, Plan& plan) {
  plan.find(DNNL_ARG_DST)->compensation = {
      .signed_source = static_cast<Mask>(c.integers[kSignedSource]),
      .zero_point = static_cast<Mask>(c.integers[kZeroPoint]),
      .halved = c.integers[kSignedSource] != 0 && std::ranges::contains(kIsasWithoutVnni, c.environment.isa)};
  for (std::size_t kind = 0; kind < kNames.size(); ++kind) {
    if (c.integers[kind] == 0) continue;
    plan.tensors.push_back({.name = std::string(kNames[kind]),
                            .arg = kArgs[kind],
                            .dims = masked(c.shapes[0], c.integers[kind]),
                            .type = DataType::s32,
                            .role = Role::output,
                            .description = Description::appended});
  }
}

void expect_compensation(const Data& data, Expected& expected) {
  const auto* present =
      std::ranges::find_if(kArgs, [&](Arg arg) { return data.plan().find(arg) != nullptr; });
  if (present == kArgs.end()) return;
  Ranges& weights = expected[DNNL_ARG_DST];
  store_as(DataType::s8, weights);
  const Dims& kept = data.dims(*present);
  const auto outputs = outputs_of(data.dims(DNNL_ARG_DST), kept);
  std::vector<std::pair<double, double>> sums(element_count(kept));
  for (std::size_t i = 0; i < weights.size(); ++i) {
    sums[outputs[i]].first -= weights[i].high;
    sums[outputs[i]].second -= weights[i].low;
  }
  for (std::size_t kind = 0; kind < kNames.size(); ++kind) {
    if (data.plan().find(kArgs[kind]) == nullptr) continue;
    Ranges& ranges = expected[kArgs[kind]];
    for (const auto& [low, high] : sums)
      ranges.push_back(enclose(low * kFactors[kind], high * kFactors[kind]));
  }
}

}  // namespace diffdnn
