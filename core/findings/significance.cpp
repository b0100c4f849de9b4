#include "core/findings/significance.hpp"

namespace diffdnn {

bool is_decisive(std::string_view fact) {
  return fact == "an empty tensor" || fact == "a sub-memory offset" || fact == "huge strides";
}

Significance significance_of(std::string_view fact) {
  using Texts = std::initializer_list<std::string_view>;
  static constexpr Texts kMinor{"padding",   "several groups",  "several threads", "with bias",
                                "wide data", "src zero points", "several post-ops"};
  static constexpr Texts kMajor{"BWD_D",
                                "BWD_W",
                                "BWD_DW",
                                "stride > 1",
                                "dilation",
                                "run-time dims",
                                "comparison",
                                "compensated src",
                                "post-ops",
                                "varying post-op operand",
                                "wei zero points",
                                "dst zero points",
                                "precomputed reductions",
                                "creation alone"};
  static constexpr Texts kMajorStarts{"non-f32 ", "int4 ", "f8 ", "algorithm "};
  static constexpr Texts kMajorEnds{" is not plain", " post-op", ": yes"};
  if (std::ranges::contains(kMinor, fact)) return Significance::minor;
  if (fact.starts_with("no ") || fact.starts_with("grouped: ") || fact.starts_with("user scratchpad"))
    return Significance::detail;
  const bool names_scales = fact.ends_with(" scales") && std::ranges::count(fact, ' ') == 1;
  const bool major = names_scales || is_decisive(fact) || std::ranges::contains(kMajor, fact) ||
                     std::ranges::any_of(kMajorStarts, [&](auto start) { return fact.starts_with(start); }) ||
                     std::ranges::any_of(kMajorEnds, [&](auto end) { return fact.ends_with(end); });
  return major ? Significance::major : Significance::detail;
}

Facts only(Significance significance, Facts facts) {
  std::erase_if(facts, [&](const std::string& fact) { return significance_of(fact) != significance; });
  return facts;
}

}  // namespace diffdnn
