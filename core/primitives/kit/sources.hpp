// For primitives with any number of sources: sum and concat. Operand 0 is dst, and the sources follow.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/case/primitive.hpp"

namespace diffdnn {

inline constexpr std::size_t kJointDst = 0;
inline constexpr std::size_t kFirstSource = 1;
// The sources that have knobs of their own. Later ones repeat the last of these.
inline constexpr std::size_t kSourcesWithKnobs = 6;
inline constexpr std::size_t kMostSources = DNNL_ARG_MULTIPLE_DST - DNNL_ARG_MULTIPLE_SRC;

std::vector<OperandSpec> source_specs();
inline std::size_t source_count(const Case& c) { return c.operands.size() - kFirstSource; }
inline std::span<Operand> sources_of(Case& c) { return std::span(c.operands).subspan(kFirstSource); }
inline std::span<const Operand> sources_of(const Case& c) {
  return std::span(c.operands).subspan(kFirstSource);
}
constexpr Arg source_arg(std::size_t source) { return DNNL_ARG_MULTIPLE_SRC + static_cast<Arg>(source); }

// An option over every source, however many the case has.
Option sources_option(const std::function<Option(OperandList)>& make);
// --ddt, --stag and --dtag. Declare them once the number of sources is known.
void add_source_options(Options& options);
// The number of sources. `resize` makes the rest of the case agree with Case::operands.
Knob source_count_knob(std::function<void(Case&)> resize = {});
// The type of dst, and the layout of every tensor.
void add_source_knobs(Knobs& knobs);

// Without a descriptor, dst has the type of the first source.
DataType joint_dst_type(const Case& c);
// Gives most cases one layout throughout, and dst the type of the first source.
void favour_like_sources(Case& c, Random& random);
// The case without one source.
Case without_source(Case c, std::size_t source);
void add_source_facts(const Case& c, Facts& facts);

// The tensors, and a call that takes dst, the number of sources, `parameter` and the sources.
Plan sources_plan(const Case& c, std::string_view function, Argument parameter);

}  // namespace diffdnn
