#include "core/execute/machine/halves.hpp"

#include <immintrin.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/execute/machine/bytes.hpp"

namespace diffdnn {
namespace {

enum class HalfOp : std::uint8_t {
  vcvtph2psx,
  vcvtps2phx,
  vcvtsh2ss,
  vaddph,
  vfpclassph,
  vmovw_in,
  vmovw_out
};

std::optional<HalfOp> operation(std::uint32_t head) {
  // From the top: the opcode, a byte left out, W with the fixed bit and the prefix, and the map.
  switch (head & 0xff00870f) {
    case 0x13000506: return HalfOp::vcvtph2psx;
    case 0x1d000505: return HalfOp::vcvtps2phx;
    case 0x13000406: return HalfOp::vcvtsh2ss;
    case 0x58000405: return HalfOp::vaddph;
    case 0x66000403: return HalfOp::vfpclassph;
    case 0x6e000505: return HalfOp::vmovw_in;
    case 0x7e000505: return HalfOp::vmovw_out;
    default: return {};
  }
}

struct Fields {
  Fields(std::uint32_t head, std::uint8_t modrm)
      : op(*operation(head)),
        reg((modrm >> 3 & 7) | (~head >> 4 & 8) | (~head & 16)),
        rm((modrm & 7) | (~head >> 2 & 24)),
        vvvv((~head >> 11 & 15) | (~head >> 15 & 16)),
        mask(head >> 16 & 7),
        length(head >> 21 & 3),
        zeroing((head >> 23 & 1) != 0),
        in_memory(modrm >> 6 != 3),
        broadcast(in_memory && (head >> 20 & 1) != 0),
        own_rounding(!in_memory && (head >> 20 & 1) != 0) {}

  HalfOp op;
  int reg, rm, vvvv, mask;
  // With own_rounding, this is the rounding mode and the vector is whole.
  unsigned length;
  bool zeroing, in_memory, broadcast, own_rounding;

  int source_size() const { return op == HalfOp::vcvtps2phx ? 4 : 2; }
  int lanes() const {
    const int floats = own_rounding ? 16 : 4 << length;
    if (op == HalfOp::vcvtph2psx || op == HalfOp::vcvtps2phx) return floats;
    return op == HalfOp::vaddph || op == HalfOp::vfpclassph ? 2 * floats : 1;
  }
};

[[gnu::target("avx512bw")]] __m512i load(const Fields& fields, const std::uint8_t* source,
                                         std::uint32_t active) {
  const bool wide = fields.source_size() == 4;
  if (!fields.broadcast || active == 0)
    return wide ? _mm512_maskz_loadu_epi32(active, source) : _mm512_maskz_loadu_epi16(active, source);
  return wide ? _mm512_set1_epi32(read_bytes<std::int32_t>(source))
              : _mm512_set1_epi16(read_bytes<std::int16_t>(source));
}

template <int Half>
[[gnu::target("avx512bw")]] __m512 widen(__m512i halves) {
  return _mm512_cvtph_ps(_mm512_extracti64x4_epi64(halves, Half));
}

[[gnu::target("avx512bw")]] __m256i narrow(__m512 floats) {
  return _mm512_cvtps_ph(floats, _MM_FROUND_CUR_DIRECTION);
}

// An f32 is over twice as precise as an f16, so rounding a sum to one and then the other changes nothing. Not
// inlined, so that the arithmetic stays between the caller's two changes of MXCSR.
// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): noipa is GCC's.
[[gnu::target("avx512bw"), gnu::noipa]] __m512i rounded_result(HalfOp op, __m512i first, __m512i source) {
  if (op == HalfOp::vcvtps2phx) return _mm512_zextsi256_si512(narrow(_mm512_castsi512_ps(source)));
  return _mm512_inserti64x4(_mm512_zextsi256_si512(narrow(widen<0>(first) + widen<0>(source))),
                            narrow(widen<1>(first) + widen<1>(source)), 1);
}

// The bits of VFPCLASSPH's immediate that the value answers to.
int classes_of(std::uint16_t half) {
  constexpr int kInfinity = 0x7c00, kQuiet = 0x0200, kLeastNormal = 0x0400;
  const int magnitude = half & 0x7fff;
  const bool negative = std::cmp_not_equal(magnitude, half);
  if (magnitude > kInfinity) return (half & kQuiet) != 0 ? 0x01 : 0x80;
  if (magnitude == kInfinity) return negative ? 0x10 : 0x08;
  if (magnitude == 0) return negative ? 0x04 : 0x02;
  return (magnitude < kLeastNormal ? 0x20 : 0) | (negative ? 0x40 : 0);
}

[[gnu::target("avx512bw")]] void compute(const Fields& fields, const std::uint8_t* place, int immediate,
                                         Vectors& vectors) {
  const auto all = static_cast<std::uint32_t>((std::uint64_t{1} << fields.lanes()) - 1);
  const std::uint32_t active = fields.mask == 0 ? all : all & vectors.masks[fields.mask];
  const std::uint32_t kept = fields.zeroing ? 0 : all & ~active;
  const __m512i source = load(fields, place, active);
  const __m512i first = _mm512_load_si512(&vectors.zmm[fields.vvvv]);
  auto& target = vectors.zmm[fields.reg];
  if (fields.op == HalfOp::vfpclassph) {
    const auto halves = read_bytes<std::array<std::uint16_t, 32>>(&source);
    std::uint32_t found = 0;
    for (int lane = 0; lane < fields.lanes(); ++lane)
      found |= ((classes_of(halves[lane]) & immediate) != 0 ? 1U : 0U) << lane;
    vectors.masks[fields.reg & 7] = found & active;
  } else if (fields.op == HalfOp::vmovw_in) {
    _mm512_store_si512(&target, source);
  } else if (fields.op == HalfOp::vcvtph2psx || fields.op == HalfOp::vcvtsh2ss) {
    __m512i rest = _mm512_maskz_load_epi32(kept, &target);
    if (fields.op == HalfOp::vcvtsh2ss) rest = _mm512_mask_mov_epi32(rest, 0b1110, first);
    _mm512_store_si512(&target, _mm512_mask_mov_epi32(rest, active, _mm512_castps_si512(widen<0>(source))));
  } else {
    constexpr int kRoundingShift = 13;
    const unsigned callers = _mm_getcsr();
    if (fields.own_rounding) _mm_setcsr((callers & ~_MM_ROUND_MASK) | fields.length << kRoundingShift);
    const __m512i result = rounded_result(fields.op, first, source);
    if (fields.own_rounding) _mm_setcsr(callers);
    _mm512_store_si512(&target,
                       _mm512_mask_mov_epi16(_mm512_maskz_loadu_epi16(kept, &target), active, result));
  }
}

}  // namespace

bool is_half_instruction(std::uint32_t head) { return operation(head).has_value(); }

int run_half_instruction(std::uint32_t head, const std::uint8_t* tail, Registers& registers,
                         Vectors& vectors) {
  const Fields fields(head, *tail);
  const int immediate_size = fields.op == HalfOp::vfpclassph ? 1 : 0;
  int size = 1;
  std::uint8_t* place = vectors.zmm[fields.rm].data();
  if (fields.in_memory) {
    const int unit = fields.source_size() * (fields.broadcast ? 1 : fields.lanes());
    const MemoryOperand memory =
        decode_memory({static_cast<std::uint8_t>(head), *tail, unit, immediate_size}, tail + 1, registers);
    place = memory.address + memory.offset;
    size += memory.size;
  } else if (fields.op == HalfOp::vmovw_in || fields.op == HalfOp::vmovw_out) {
    std::uint64_t& general = registers[fields.rm & 15];
    if (fields.op == HalfOp::vmovw_out) general = 0;
    place = reinterpret_cast<std::uint8_t*>(&general);
  }
  if (fields.op == HalfOp::vmovw_out) {
    std::copy_n(vectors.zmm[fields.reg].begin(), 2, place);
  } else {
    compute(fields, place, immediate_size == 0 ? 0 : tail[size], vectors);
  }
  return size + immediate_size;
}

}  // namespace diffdnn
