#include "core/execute/machine/blocks.hpp"

#include <gmock/gmock.h>

#include "core/execute/machine/instruction.hpp"

// The assembler is the judge of lengths: each sample follows a byte that holds its size.
asm(R"(
  .pushsection .rodata
  .macro sample text:vararg
    .byte 2f - 1f
    1: \text
    2:
  .endm
diffdnn_samples:
  sample push %r12
  sample add $1, %al
  sample add $1000, %ax
  sample add $1000, %rax
  sample imul $1000, 8(%rsp), %ecx
  sample movw $1, 1000(%rax,%rbx,2)
  sample movq $1, 16(%rip)
  sample mov 16(,%rax,8), %rcx
  sample mov (%r13), %ecx
  sample movabs $0x1122334455667788, %r9
  sample movabs 0x1122334455667788, %eax
  sample testb $1, (%rax)
  sample testw $1, (%rax)
  sample testl $1, 4(%rax)
  sample negl 4(%rax)
  sample lock cmpxchg %rcx, %fs:8
  sample rep stosq
  sample ret $8
  sample fldt 16(%rbp)
  sample endbr64
  sample cpuid
  sample xgetbv
  sample btl $3, (%rax)
  sample shld $3, %rax, %rbx
  sample pshufd $1, (%rax), %xmm9
  sample pshufb 8(%rax), %xmm1
  sample roundss $1, %xmm0, %xmm1
  sample vzeroupper
  sample vshufps $1, (%rax), %ymm1, %ymm2
  sample vfmadd231ps 1000(%r8), %ymm1, %ymm2
  sample vpermq $1, %ymm1, %ymm2
  sample kmovw %k1, %eax
  sample vpsrld $16, 64(%rax), %zmm30
  sample vcvtudq2ps %zmm1, %zmm2
  sample vpternlogd $1, 4(%rax), %zmm1, %zmm2
  sample vcvtph2psx (%rax), %zmm2
  sample tileloadd 1000(%rax,%rbx,4), %tmm1
  sample tdpbssd %tmm0, %tmm1, %tmm2
  .byte 0
  .purgem sample
  .popsection
)");
extern "C" const std::uint8_t diffdnn_samples;

namespace diffdnn {
namespace {

using testing::ElementsAre;
using Bytes = std::vector<std::uint8_t>;

// One function, at address 100.
Code function_of(const Bytes& bytes) {
  return {100, bytes, {{100, static_cast<std::uint32_t>(100 + bytes.size())}}};
}

TEST(Instruction, HasTheSizeThatTheAssemblerGaveIt) {
  int count = 0;
  for (const std::uint8_t* sample = &diffdnn_samples; *sample != 0; sample += 1 + *sample, ++count) {
    EXPECT_EQ(decode_instruction(sample + 1).size, *sample) << "sample " << count;
  }
  EXPECT_EQ(count, 38);
}

TEST(Blocks, StartAtTargetsAndAfterJumpsButNotAfterCallsOrOnPadding) {
  const Bytes bytes{
      0x74, 0x07,                    // 100: je 109
      0xe8, 0,    0,    0,    0,     // 102: call
      0x31, 0xc0,                    // 107: xor
      0x31, 0xc0,                    // 109: xor
      0xff, 0xe0,                    // 111: jmp rax
      0x0f, 0x1f, 0x00,              // 113: nop
      0xe9, 0xf4, 0xff, 0xff, 0xff,  // 116: jmp 109
      0xe9, 0,    1,    0,    0,     // 121: jmp to another function
  };
  EXPECT_THAT(find_blocks(function_of(bytes)), ElementsAre(100, 102, 109, 116, 121));
}

TEST(Blocks, AFunctionThatMayHoldDataIsOneBlock) {
  const Bytes unknown_opcode{0x74, 0x01, 0xc3, 0xc3, 0x06};
  const Bytes jump_into_an_instruction{0x74, 0x01, 0x31, 0xc0, 0xc3};
  const Bytes longer{0x74, 0x01, 0xc3, 0xc3, 0xb8, 0, 0, 0, 0};
  Code runs_past_its_end = function_of(longer);
  runs_past_its_end.functions[0].end -= 2;
  EXPECT_THAT(find_blocks(function_of(unknown_opcode)), ElementsAre(100));
  EXPECT_THAT(find_blocks(function_of(jump_into_an_instruction)), ElementsAre(100));
  EXPECT_THAT(find_blocks(runs_past_its_end), ElementsAre(100));
}

TEST(Blocks, AnInstructionIsNotFoundInsideAnother) {
  const Bytes cpuid{0x0f, 0xa2};
  const Bytes bytes{0xb8, 0x0f, 0xa2, 0, 0, 0x0f, 0xa2, 0xc3};
  EXPECT_THAT(find_instructions(function_of(bytes), cpuid), ElementsAre(105));
}

}  // namespace
}  // namespace diffdnn
