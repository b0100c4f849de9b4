#include "core/execute/machine/tile_instruction.hpp"

#include "core/execute/machine/bytes.hpp"

namespace diffdnn {
namespace {

// The mandatory prefix that VEX stands for.
enum Prefix : std::uint8_t { none, p66, pf3, pf2 };

struct Fields {
  explicit Fields(std::uint32_t head)
      : is_vex128_0f38_w0((head & 0x841f) == 0x0002),
        prefix(static_cast<Prefix>(head >> 8 & 3)),
        opcode(head >> 16 & 0xff),
        mode(head >> 30),
        reg((head >> 27 & 7) | (~head >> 4 & 8)),
        rm(head >> 24 & 7),
        high_index(~head >> 3 & 8),
        high_base(~head >> 2 & 8),
        vvvv(~head >> 11 & 15) {}

  bool is_vex128_0f38_w0;
  Prefix prefix;
  int opcode, mode, reg, rm, high_index, high_base, vvvv;

  bool has_sib() const { return mode != 3 && rm == 4; }
};

std::optional<TileOp> operation(const Fields& fields) {
  using enum TileOp;
  const Prefix prefix = fields.prefix;
  if (!fields.is_vex128_0f38_w0 || fields.reg > 7) return {};
  if (fields.opcode == 0x5c || fields.opcode == 0x5e) {
    if (fields.mode != 3 || fields.high_base != 0 || fields.vvvv > 7) return {};
    constexpr std::array kByPrefix{tdpbuud, tdpbusd, tdpbsud, tdpbssd};
    if (fields.opcode == 0x5e) return kByPrefix[prefix];
    if (prefix == pf3) return tdpbf16ps;
  }
  if (fields.vvvv != 0) return {};
  if (fields.opcode == 0x4b && fields.has_sib() && prefix != none)
    return prefix == pf3 ? tilestored : tileloadd;
  if (fields.opcode != 0x49) return {};
  if (fields.mode != 3) {
    if (fields.reg == 0 && prefix == none) return ldtilecfg;
    if (fields.reg == 0 && prefix == p66) return sttilecfg;
  } else if (fields.rm == 0) {
    if (fields.reg == 0 && prefix == none) return tilerelease;
    if (prefix == pf2) return tilezero;
  }
  return {};
}

}  // namespace

std::optional<TileInstruction> decode_tile_instruction(std::uint32_t head, const std::uint8_t* tail,
                                                       const Registers& registers) {
  const Fields fields(head);
  const auto op = operation(fields);
  if (!op) return {};
  TileInstruction instruction{
      .op = *op, .tile = fields.reg, .left = fields.rm, .right = fields.vvvv, .size = kTileHeadEnd};
  if (fields.mode == 3) return instruction;

  const std::uint8_t* next = tail;
  int base = fields.rm;
  if (fields.has_sib()) {
    const int sib = *next++;
    const int index = (sib >> 3 & 7) | fields.high_index;
    if (index != 4) instruction.stride = static_cast<std::int64_t>(registers[index] << (sib >> 6));
    base = sib & 7;
  }
  const bool has_base = fields.mode != 0 || base != 5;
  std::uint64_t address = has_base ? registers[base | fields.high_base] : 0;
  if (fields.mode == 1) {
    address += read_bytes<std::int8_t>(next++);
  } else if (fields.mode == 2 || !has_base) {
    address += read_bytes<std::int32_t>(next);
    next += 4;
  }
  if (!has_base && !fields.has_sib()) address += reinterpret_cast<std::uintptr_t>(next);
  // Only loads and stores of tiles take the index as a stride.
  if (*op == TileOp::ldtilecfg || *op == TileOp::sttilecfg) address += instruction.stride;
  instruction.memory = reinterpret_cast<std::uint8_t*>(address);
  instruction.size += static_cast<int>(next - tail);
  return instruction;
}

}  // namespace diffdnn
