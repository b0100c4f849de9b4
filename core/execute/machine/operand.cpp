#include "core/execute/machine/operand.hpp"

#include "core/execute/machine/bytes.hpp"

namespace diffdnn {

MemoryOperand decode_memory(AddressForm form, const std::uint8_t* next, const Registers& registers) {
  const int mode = form.modrm >> 6;
  const bool has_sib = (form.modrm & 7) == 4;
  MemoryOperand operand;
  int base = form.modrm & 7;
  if (has_sib) {
    const int sib = next[operand.size++];
    const int index = (sib >> 3 & 7) | (~form.extensions >> 3 & 8);
    if (index != 4) operand.offset = static_cast<std::int64_t>(registers[index] << (sib >> 6));
    base = sib & 7;
  }
  const bool has_base = mode != 0 || base != 5;
  std::uint64_t address = has_base ? registers[base | (~form.extensions >> 2 & 8)] : 0;
  if (mode == 1) {
    address += std::int64_t{form.unit} * read_bytes<std::int8_t>(next + operand.size);
    operand.size += 1;
  } else if (mode == 2 || !has_base) {
    address += read_bytes<std::int32_t>(next + operand.size);
    operand.size += 4;
  }
  if (!has_base && !has_sib)
    address += reinterpret_cast<std::uintptr_t>(next + operand.size + form.immediate_size);
  operand.address = reinterpret_cast<std::uint8_t*>(address);
  return operand;
}

}  // namespace diffdnn
