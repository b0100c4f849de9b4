#include "core/case/result.hpp"

#include "core/support/text.hpp"

namespace diffdnn {

bool is_reference_impl(std::string_view impl) {
  return std::ranges::all_of(split(impl, '+'), [](std::string_view part) {
    return (part.starts_with("ref") && !part.contains("jit") && !part.contains("brg")) || part == "conv:any";
  });
}

std::vector<std::string> families_of(std::string_view impl) {
  constexpr auto kIsaPrefixes =
      std::to_array<std::string_view>({"avx", "sse4", "amx", "uni", "any", "x64", "undef"});
  // Its name goes on with those of two kernels, with nothing to tell where the second one starts.
  constexpr std::string_view kUnfused = "ref_fused_convolution";
  if (impl.starts_with(kUnfused)) return {std::string(kUnfused)};
  std::vector<std::string> families;
  for (const std::string_view part : split(impl, '+')) {
    std::string family;
    for (const std::string_view word : split(part, ':')) {
      if (std::ranges::any_of(kIsaPrefixes, [&](auto prefix) { return word.starts_with(prefix); })) continue;
      if (!family.empty()) family += ':';
      family += word;
    }
    // One kernel serves both signs of src.
    if (const std::size_t sign = family.find("u8s32"); sign != std::string::npos) family[sign] = 's';
    families.push_back(std::move(family));
  }
  return families;
}

}  // namespace diffdnn
