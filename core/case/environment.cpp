#include "core/case/environment.hpp"

#include <algorithm>
#include <utility>

#include "core/support/text.hpp"

namespace diffdnn {

std::string_view name_of(Isa isa) { return name_in(kIsaNames, isa); }

Isa parse_isa(std::string_view text) {
  constexpr auto kAliases = std::to_array<std::pair<std::string_view, Isa>>({
      {"native", Isa::native},
      {"ALL", Isa::native},
      {"amx", Isa::amx},
      {"AVX10_1_512", Isa::avx512_core_fp16},
      {"AVX10_1_512_AMX", Isa::amx},
      {"AVX10_1_512_AMX_FP16", Isa::amx_fp16},
      {"AVX10_2", Isa::avx10_2},
      {"AVX10_2_AMX_2", Isa::avx10_2_amx_2},
  });
  for (const auto& [name, isa] : kAliases) {
    if (same_ignoring_case(text, name)) return isa;
  }
  return parse_name<Isa>(kIsaNames, text, "ISA");
}

bool ImplFilter::accepts(std::string_view impl) const {
  return parts.empty() ||
         skip != std::ranges::any_of(parts, [&](const auto& part) { return impl.contains(part); });
}

}  // namespace diffdnn
