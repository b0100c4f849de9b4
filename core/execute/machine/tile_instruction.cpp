#include "core/execute/machine/tile_instruction.hpp"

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
        high_base(~head >> 2 & 8),
        vvvv(~head >> 11 & 15) {}

  bool is_vex128_0f38_w0;
  Prefix prefix;
  int opcode, mode, reg, rm, high_base, vvvv;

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
      .op = *op, .tile = fields.reg, .left = fields.rm, .right = fields.vvvv, .size = kHeadEnd};
  if (fields.mode == 3) return instruction;

  const auto [address, offset, size] = decode_memory(
      {.extensions = static_cast<std::uint8_t>(head), .modrm = static_cast<std::uint8_t>(head >> 24)}, tail,
      registers);
  // Only loads and stores of tiles take the index as a stride.
  instruction.memory = *op == TileOp::ldtilecfg || *op == TileOp::sttilecfg ? address + offset : address;
  instruction.stride = offset;
  instruction.size += size;
  return instruction;
}

}  // namespace diffdnn
