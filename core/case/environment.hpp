// How a case is run, as opposed to what it computes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace diffdnn {

// A cap on the instruction set. `native` is no cap.
enum class Isa : std::uint8_t {
  native,
  avx2,
  avx512_core,
  avx512_core_vnni,
  avx512_core_bf16,
  avx2_vnni,
  avx,
  sse41,
  avx2_vnni_2,
  avx512_core_fp16,
  amx,
  amx_fp16,
  avx10_2,
  avx10_2_amx_2,
};

// As ONEDNN_MAX_CPU_ISA takes them.
inline constexpr auto kIsaNames = std::to_array<std::string_view>(
    {"DEFAULT", "AVX2", "AVX512_CORE", "AVX512_CORE_VNNI", "AVX512_CORE_BF16", "AVX2_VNNI", "AVX", "SSE41",
     "AVX2_VNNI_2", "AVX512_CORE_FP16", "AVX512_CORE_AMX", "AVX512_CORE_AMX_FP16", "AVX10_2_512",
     "AVX10_2_512_AMX_2"});

std::string_view name_of(Isa isa);
// Also takes oneDNN's other spellings, "native" and "amx", in either case.
Isa parse_isa(std::string_view text);

// exact: small integers and powers of two. wide: the full range and random reals. special: wide, with some
// NaNs, infinities and denormals.
enum class DataMode : std::uint8_t { exact, wide, special };
// Which end of each buffer touches an inaccessible page.
enum class Guard : std::uint8_t { after, before };

inline constexpr auto kDataModeNames = std::to_array<std::string_view>({"exact", "wide", "special"});
inline constexpr auto kGuardNames = std::to_array<std::string_view>({"after", "before"});
inline constexpr int kMaxThreads = 1024;
inline constexpr int kMaxRuns = 8;

// benchdnn's --impl and --skip-impl.
struct ImplFilter {
  std::vector<std::string> parts;
  bool skip = false;

  bool operator==(const ImplFilter&) const = default;
  bool accepts(std::string_view impl) const;
};

struct Environment {
  Isa isa = Isa::native;
  bool prefer_ymm = false;
  int threads = 1;
  ImplFilter filter;
  DataMode data = DataMode::exact;
  std::uint32_t seed = 0;
  Guard guard = Guard::after;
  // How many times one primitive is executed, each time on new data.
  int runs = 1;
  // The runs happen at once, each from its own thread and on its own buffers.
  bool concurrent = false;
  // The primitive cache is on, and keeps what earlier such cases created. Only the first implementation runs.
  bool cached = false;
  // The primitive is created and never executed, so its dims may be of any size.
  bool create_only = false;

  bool operator==(const Environment&) const = default;
};

}  // namespace diffdnn
