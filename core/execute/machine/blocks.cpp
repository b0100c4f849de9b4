#include "core/execute/machine/blocks.hpp"

#include <algorithm>
#include <cstring>

#include "core/execute/machine/instruction.hpp"

namespace diffdnn {
namespace {

// The instructions of one function. It is reused from one function to the next, to spare allocations.
class Listing {
 public:
  // Returns whether the function is code throughout: every instruction is known, the last one ends where the
  // function does, and every jump within it lands on one.
  bool read(const Code& code, AddressRange function) {
    function_ = function;
    is_start_.assign(function.end - function.begin, 0);
    leaders.clear();
    std::uint32_t address = function.begin;
    bool after_jump = false;
    while (address < function.end) {
      const Instruction instruction = decode_instruction(code.at(address));
      if (instruction.flow == Flow::unknown) return false;
      is_start_[address - function.begin] = 1;
      // The padding after an unconditional jump never runs.
      if (after_jump && instruction.flow != Flow::padding) {
        leaders.push_back(address);
        after_jump = false;
      }
      if (instruction.flow >= Flow::branch) {
        after_jump = true;
        if (instruction.flow != Flow::leave) leaders.push_back(address + instruction.target);
      }
      address += instruction.size;
    }
    return address == function.end &&
           std::ranges::all_of(leaders, [&](auto leader) { return !holds(leader) || starts_at(leader); });
  }

  bool holds(std::uint32_t address) const { return address - function_.begin < is_start_.size(); }
  bool starts_at(std::uint32_t address) const { return is_start_[address - function_.begin] != 0; }

  // Where blocks start, unsorted and with repeats. Some lie in other functions.
  std::vector<std::uint32_t> leaders;

 private:
  AddressRange function_;
  std::vector<std::uint8_t> is_start_;
};

}  // namespace

std::vector<std::uint32_t> find_blocks(const Code& code) {
  std::vector<std::uint32_t> blocks;
  std::vector<bool> is_taken;
  Listing listing;
  for (const AddressRange function : code.functions) {
    if (!blocks.empty() && function.begin <= blocks.back()) continue;
    blocks.push_back(function.begin);
    if (!listing.read(code, function)) continue;
    // Jumps into a cold part go unseen, but what they land on nearly always follows a jump as well.
    const auto first = blocks.size();
    is_taken.assign(function.end - function.begin, false);
    is_taken[0] = true;
    for (const std::uint32_t leader : listing.leaders) {
      if (!listing.holds(leader) || is_taken[leader - function.begin]) continue;
      is_taken[leader - function.begin] = true;
      blocks.push_back(leader);
    }
    std::ranges::sort(std::span(blocks).subspan(first));
  }
  return blocks;
}

std::vector<std::uint32_t> find_instructions(const Code& code, std::span<const std::uint8_t> bytes) {
  std::vector<std::uint32_t> found;
  Listing listing;
  for (const AddressRange function : code.functions) {
    const auto next_match = [&](std::uint32_t from) -> std::uint32_t {
      const void* match = memmem(code.at(from), function.end - from, bytes.data(), bytes.size());
      return match == nullptr ? function.end
                              : from + (static_cast<const std::uint8_t*>(match) - code.at(from));
    };
    std::uint32_t address = next_match(function.begin);
    if (address == function.end || !listing.read(code, function)) continue;
    for (; address != function.end; address = next_match(address + 1)) {
      if (listing.starts_at(address)) found.push_back(address);
    }
  }
  return found;
}

}  // namespace diffdnn
