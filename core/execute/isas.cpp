#include <cpuid.h>

#include <algorithm>
#include <array>

#include "core/execute/library.hpp"

namespace diffdnn {
namespace {

struct Leaf {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

Leaf cpuid(unsigned number, unsigned subleaf) {
  Leaf leaf;
  __get_cpuid_count(number, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
  return leaf;
}

bool has_bits(unsigned word, std::initializer_list<int> bits) {
  return std::ranges::all_of(bits, [&](int bit) { return (word >> bit & 1) != 0; });
}

// The register sets that the operating system has switched on.
unsigned enabled_state() {
  unsigned low = 0;
  if (has_bits(cpuid(1, 0).ecx, {27})) asm("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
}

// The same conditions as oneDNN's. Feature bits are those of Intel's manual, volume 2A, under CPUID.
std::array<bool, kIsaNames.size()> probe_hardware() {
  std::array<bool, kIsaNames.size()> found{};
  const auto has = [&](Isa isa) -> bool& { return found[static_cast<std::size_t>(isa)]; };
  const Leaf basic = cpuid(1, 0), extended = cpuid(7, 0), newer = cpuid(7, 1);
  const unsigned state = enabled_state();
  has(Isa::native) = true;
  has(Isa::sse41) = has_bits(basic.ecx, {19});
  has(Isa::avx) = has_bits(basic.ecx, {28}) && has_bits(state, {1, 2});
  has(Isa::avx2) = has(Isa::avx) && has_bits(extended.ebx, {5});
  has(Isa::avx2_vnni) = has(Isa::avx2) && has_bits(newer.eax, {4});
  has(Isa::avx2_vnni_2) = has(Isa::avx2_vnni) && has_bits(newer.edx, {4, 5});
  has(Isa::avx512_core) = has_bits(extended.ebx, {16, 17, 30, 31}) && has_bits(state, {5, 6, 7});
  has(Isa::avx512_core_vnni) = has(Isa::avx512_core) && has_bits(extended.ecx, {11});
  has(Isa::avx512_core_bf16) = has(Isa::avx512_core_vnni) && has_bits(newer.eax, {5});
  has(Isa::avx512_core_fp16) =
      has(Isa::avx512_core_bf16) && has(Isa::avx2_vnni) && has_bits(extended.edx, {23});
  has(Isa::amx) =
      has(Isa::avx512_core_fp16) && has_bits(extended.edx, {22, 24, 25}) && has_bits(state, {17, 18});
  has(Isa::amx_fp16) = has(Isa::amx) && has_bits(newer.eax, {21});
  has(Isa::avx10_2) = has(Isa::avx512_core_fp16) && has(Isa::avx2_vnni_2) && has_bits(newer.edx, {19}) &&
                      (cpuid(0x24, 0).ebx & 0xff) >= 2;
  has(Isa::avx10_2_amx_2) =
      has(Isa::avx10_2) && has(Isa::amx_fp16) && has_bits(cpuid(0x1e, 1).eax, {4, 7, 8});
  return found;
}

bool in_hardware(Isa isa) {
  static const auto found = probe_hardware();
  return found[static_cast<std::size_t>(isa)];
}

}  // namespace

bool is_emulated(Isa isa) {
  return isa == Isa::amx && !in_hardware(Isa::amx) && in_hardware(Isa::avx512_core_bf16);
}

bool can_run(Isa isa) { return in_hardware(isa) || is_emulated(isa); }

std::vector<Isa> testable_isas() {
  constexpr std::array kNewestFirst{Isa::avx10_2_amx_2,
                                    Isa::avx10_2,
                                    Isa::amx_fp16,
                                    Isa::amx,
                                    Isa::avx512_core_fp16,
                                    Isa::avx512_core_bf16,
                                    Isa::avx512_core_vnni,
                                    Isa::avx512_core,
                                    Isa::avx2_vnni_2,
                                    Isa::avx2_vnni,
                                    Isa::avx2,
                                    Isa::avx,
                                    Isa::sse41};
  // The host's own level is `native` already. AMX is listed regardless, so that it has one name everywhere.
  const auto* const own = std::ranges::find_if(kNewestFirst, in_hardware);
  std::vector isas{Isa::native};
  for (const Isa& isa : kNewestFirst) {
    if (can_run(isa) && (&isa != own || isa == Isa::amx)) isas.push_back(isa);
  }
  return isas;
}

}  // namespace diffdnn
