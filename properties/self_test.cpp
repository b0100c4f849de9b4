// Properties of diffdnn itself. The seeds are fixed, and none of these runs oneDNN.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "core/batch/line.hpp"
#include "core/case/encoding.hpp"
#include "core/case/repair.hpp"
#include "core/execute/packing.hpp"
#include "core/oracle/oracle.hpp"
#include "core/shrink/candidates.hpp"
#include "core/support/text.hpp"
#include "properties/generator.hpp"

namespace diffdnn {
namespace {

void expect_property(int count, const std::function<void()>& body) {
  const auto result = rc::detail::checkTestable(body, rc::detail::TestMetadata{},
                                                rc::detail::TestParams{.seed = 1, .maxSuccess = count});
  if (result.is<rc::detail::SuccessResult>()) return;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  ADD_FAILURE() << message.str();
}

Space space_of(const Primitive* primitive) {
  return {.primitives = {primitive}, .isas = {Isa::native, Isa::avx2, Isa::amx}, .threads = {1, 3}};
}

// The case also seeds whatever else the property draws, so that its line says all.
void expect_of_each_driver(int count, void (*property)(const Case&, Random&)) {
  for (const Primitive* primitive : primitives()) {
    expect_property(count, [&] {
      const Case c = *cases(space_of(primitive));
      Random random(stable_hash(print_line(c)));
      property(c, random);
    });
  }
}

Case repaired(Case c) {
  repair(c);
  return c;
}

void require_valid(const Case& c) {
  RC_ASSERT(repaired(c) == c);
  RC_ASSERT(parse_line(print_line(c)) == c);
}

void require_fit_for_a_campaign(const Case& c, const Space& space) {
  require_valid(c);
  RC_ASSERT(obstacle_to(c, make_plan(c)).value_or("") == "");
  RC_ASSERT(std::ranges::contains(space.primitives, c.primitive));
  RC_ASSERT(std::ranges::contains(space.isas, c.environment.isa));
  RC_ASSERT(std::ranges::contains(space.threads, c.environment.threads));
}

TEST(Self, printing_then_parsing_gives_the_same_case) {
  expect_of_each_driver(300, [](const Case& c, Random&) { RC_ASSERT(parse_line(print_line(c)) == c); });
}

TEST(Self, repair_is_idempotent) {
  expect_of_each_driver(150, [](const Case& drawn, Random& random) {
    RC_ASSERT(repaired(drawn) == drawn);
    Case c = drawn;
    for (int step = 0; step < 5; ++step) {
      const Knob& knob = *random.pick(knobs_of(c));
      c = with_knob(c, knob, knob.draw(c, random));
      RC_ASSERT(repaired(c) == c);
    }
  });
}

TEST(Self, mutation_keeps_cases_valid) {
  expect_of_each_driver(60, [](const Case& drawn, Random& random) {
    const Space space = space_of(drawn.primitive);
    Case c = drawn;
    for (int step = 0; step < 6; ++step) {
      require_fit_for_a_campaign(c, space);
      c = step == 3 ? crossover(c, draw_case({}, random), space, random) : mutate(c, space, random);
    }
  });
}

TEST(Self, every_shrink_step_is_smaller_and_valid) {
  expect_of_each_driver(10, [](const Case& c, Random&) {
    RC_ASSERT(!is_simpler(c, c));
    for (const Case& step : simpler_cases(c)) {
      RC_ASSERT(is_simpler(step, c) && !is_simpler(c, step));
      require_valid(step);
    }
  });
}

// Any order of dims, with up to three inner blocks, gaps, and an offset.
Blocking draw_blocking(Random& random) {
  Blocking blocking{.dims = Dims(random.between(1, 4)), .offset = random.between(0, 3)};
  const std::size_t rank = blocking.dims.size();
  Dims blocks(rank, 1);
  for (Dim count = random.between(0, 3); count > 0; --count) {
    blocking.block_dims.push_back(static_cast<Dim>(random.below(rank)));
    blocking.block_sizes.push_back(random.pick<Dim>({2, 4, 8}));
    blocks[blocking.block_dims.back()] *= blocking.block_sizes.back();
  }
  blocking.padded_dims = blocking.strides = Dims(rank);
  Dims order(rank);
  std::ranges::iota(order, 0);
  Dim stride = element_count(blocks);
  for (std::size_t left = rank; left > 0; --left) {
    std::swap(order[random.below(left)], order[left - 1]);
    const Dim d = order[left - 1];
    blocking.dims[d] = random.between(1, 9);
    const Dim outer = (blocking.dims[d] + blocks[d] - 1) / blocks[d];
    blocking.padded_dims[d] = outer * blocks[d];
    blocking.strides[d] = stride + random.pick<Dim>({0, 0, 3});
    stride = blocking.strides[d] * outer;
  }
  return blocking;
}

TEST(Self, packing_and_unpacking_are_inverses) {
  expect_property(500, [] {
    Random random(*rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>())));
    const Blocking blocking = draw_blocking(random);
    const auto type = static_cast<DataType>(random.between(1, std::to_underlying(DataType::f4_e3m0)));
    const Placement placement(blocking);
    std::vector<float> values(element_count(blocking.dims));
    for (float& value : values) value = round_to(type, static_cast<float>((random.unit() * 12) - 6));

    std::vector<std::byte> buffer(((blocking.span() * info(type).bits) + 7) / 8, std::byte{0xa5});
    std::vector<float> unpacked(values.size());
    placement.pack(type, values, buffer.data());
    placement.unpack(type, buffer.data(), unpacked);
    RC_ASSERT(unpacked == values);

    // Padding and gaps are as they were.
    placement.fill(type, info(type).bits == 4 ? 5 : 0xa5a5a5a5, buffer.data());
    const auto untouched = [&](std::byte byte) {
      return byte == std::byte{0xa5} || (info(type).bits == 4 && byte == std::byte{0x55});
    };
    RC_ASSERT(std::ranges::all_of(buffer, untouched));
  });
}

}  // namespace
}  // namespace diffdnn
