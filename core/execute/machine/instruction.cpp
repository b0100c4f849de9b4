#include "core/execute/machine/instruction.hpp"

#include <string_view>

#include "core/execute/machine/bytes.hpp"

namespace diffdnn {
namespace {

// What follows each opcode, sixteen to a row as in the opcode maps of Intel's manual, volume 2, appendix A.
//   .  nothing                  m  ModRM                        p  it is a prefix
//   b  8-bit immediate          B  ModRM and b                  r  it is REX
//   z  16 or 32-bit immediate   Z  ModRM and z                  V  it starts VEX or EVEX
//   w  16-bit immediate         t  ModRM, and b or z for TEST   2  an opcode of the 0F map
//   v  immediate of any width   j  8-bit offset                 3  an opcode and m
//   o  64-bit address           J  32-bit offset                4  an opcode and B
//   x  unknown, or never in compiled code
constexpr std::string_view kOneByteMap =
    "mmmmbzxxmmmmbzx2"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzpxmmmmbzpx"
    "mmmmbzpxmmmmbzpx"
    "rrrrrrrrrrrrrrrr"
    "................"
    "xxVmppppzZbB...."
    "jjjjjjjjjjjjjjjj"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "oooo....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.VVBZx.xx.bxx"
    "mmmmxxx.mmmmmmmm"
    "jjjjbbbbJJxj...."
    "p.pp..tt......mm";
constexpr std::string_view kTwoByteMap =
    "mmmmx.....x.xmxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    "......x.3x4xxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "JJJJJJJJJJJJJJJJ"
    "mmmmmmmmmmmmmmmm"
    "...mBmxx...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";

// Opcodes outside the one-byte map are told apart by these high bits.
constexpr int kTwoByte = 0x100;
constexpr int kOtherMap = 0x200;

struct Opcode {
  int value = 0;
  char operands = 'x';
  bool narrow = false;
  bool wide = false;
};

char read_vector_opcode(int lead, const std::uint8_t*& code) {
  const int map = lead == 0xc5 ? 1 : *code & (lead == 0xc4 ? 0x1f : 0x07);
  code += lead == 0xc5 ? 1 : lead == 0xc4 ? 2 : 3;
  const int opcode = *code++;
  if (map == 1) return kTwoByteMap[opcode];
  if (map == 3) return 'B';
  return map == 2 || map == 5 || map == 6 ? 'm' : 'x';
}

// Moves `code` past the prefixes and the opcode.
Opcode read_opcode(const std::uint8_t*& code) {
  Opcode opcode;
  for (int prefixes = 0;; ++prefixes) {
    if (prefixes == kLongestInstruction) return {};
    opcode.value = *code++;
    opcode.operands = kOneByteMap[opcode.value];
    if (opcode.operands != 'p' && opcode.operands != 'r') break;
    opcode.narrow |= opcode.value == 0x66;
    opcode.wide = (opcode.value & 0xf8) == 0x48;
  }
  if (opcode.operands == 'V') return {kOtherMap, read_vector_opcode(opcode.value, code)};
  if (opcode.operands != '2') return opcode;
  opcode.operands = kTwoByteMap[*code];
  opcode.value = kTwoByte | *code++;
  if (opcode.operands != '3' && opcode.operands != '4') return opcode;
  ++code;
  return {kOtherMap, opcode.operands == '3' ? 'm' : 'B'};
}

// With the SIB byte and the displacement.
int modrm_size(const std::uint8_t* code) {
  const int mode = *code >> 6;
  if (mode == 3) return 1;
  const bool has_sib = (*code & 7) == 4;
  const int base = code[has_sib ? 1 : 0] & 7;
  return (has_sib ? 2 : 1) + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

int modrm_extension(const std::uint8_t* code) { return *code >> 3 & 7; }

Flow flow_of(int opcode, const std::uint8_t* operands) {
  switch (opcode) {
    case 0x90:
    case kTwoByte | 0x1f: return Flow::padding;
    case 0xc2:
    case 0xc3:
    case 0xcc:
    case 0xf4:
    case kTwoByte | 0x0b: return Flow::leave;
    case 0xff: {
      const int extension = modrm_extension(operands);
      return extension == 2 ? Flow::call : extension == 4 ? Flow::leave : Flow::next;
    }
    default: return Flow::next;
  }
}

}  // namespace

Instruction decode_instruction(const std::uint8_t* code) {
  const std::uint8_t* operands = code;
  const Opcode opcode = read_opcode(operands);
  const int word = opcode.narrow && !opcode.wide ? 2 : 4;
  int size = static_cast<int>(operands - code);
  switch (opcode.operands) {
    case '.': break;
    case 'b': size += 1; break;
    case 'w': size += 2; break;
    case 'z': size += word; break;
    case 'v': size += opcode.wide ? 8 : word; break;
    case 'o': size += 8; break;
    case 'm': size += modrm_size(operands); break;
    case 'B': size += modrm_size(operands) + 1; break;
    case 'Z': size += modrm_size(operands) + word; break;
    case 't':
      size += modrm_size(operands) + (modrm_extension(operands) > 1 ? 0 : opcode.value == 0xf6 ? 1 : word);
      break;
    case 'j':
      return {size + 1, opcode.value == 0xeb ? Flow::jump : Flow::branch,
              size + 1 + read_bytes<std::int8_t>(operands)};
    case 'J':
      if (opcode.value == 0xe8) return {size + 4, Flow::call};
      return {size + 4, opcode.value == 0xe9 ? Flow::jump : Flow::branch,
              size + 4 + std::int64_t{read_bytes<std::int32_t>(operands)}};
    default: return {};
  }
  return {size, flow_of(opcode.value, operands)};
}

}  // namespace diffdnn
