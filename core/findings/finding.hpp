// One bug.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case/primitive.hpp"
#include "core/case/result.hpp"

namespace diffdnn {

enum class Status : std::uint8_t { fresh, known, fixed };
inline constexpr auto kStatusNames = std::to_array<std::string_view>({"NEW", "KNOWN", "FIXED"});

// What a bug needs. It matches a failure of this driver, in one of these kernel families, whose case has all
// of these facts.
struct Trigger {
  std::string driver;
  std::vector<std::string> families;
  Facts facts;

  bool operator==(const Trigger&) const = default;
};

struct Finding {
  // Letters, digits, '_' and '-' only: "conv-jit_bf16-3fa9c1".
  std::string id;
  Status status = Status::fresh;
  // The shrunk case, its failure, and the first failing case that led to it.
  Case minimal;
  Check check;
  Case original;
  Trigger trigger;
  // Failures put down to this bug.
  std::uint64_t hits = 0;

  // It failed in `confirmations` of `attempts` fresh processes.
  int confirmations = 0;
  int attempts = 0;
  // Set if `minimal` fails only after this case has run in the same process: this is the case to blame.
  std::optional<Case> culprit;
  // The caps under which default dispatch reaches it. Empty: only next_impl does.
  std::vector<Isa> dispatched_on;
  // The filter that makes benchdnn take the failing implementation; empty if it does so anyway.
  ImplFilter filter;
  // Cases one knob away that pass on the same kernel, and the other implementations that pass `minimal`.
  std::vector<Case> passing_cases;
  std::vector<std::string> passing_impls;
};

// The family of the kernel that does the work: the innermost one in the name.
std::string kernel_family(std::string_view impl);
// "int8 dst, blocked src, oc % 16 != 0".
std::string describe(const Trigger& trigger);
// Whether the case has the trigger's facts, whatever implementation runs it.
bool has_trigger(const Case& c, const Trigger& trigger);
// Drops the details that this further case of the bug does without.
void widen(Trigger& trigger, const Case& failing);
// A stray access is a wrong value or a fault by luck, but luck makes neither a null pointer, an error or a
// hang.
bool is_abrupt(const Check& failure);

bool same_bug(const Finding& a, const Finding& b);
// New ones first, then those that default dispatch reaches, then the more serious kinds.
bool ranks_before(const Finding& a, const Finding& b);

// Findings with no two the same bug. Nothing here runs the library. An index stays valid.
class Findings {
 public:
  // Returns its index. If the bug is already here, the hits add up, and the entry keeps its id and status; it
  // takes the other's case and evidence if those are simpler. Reads only id, status, minimal, check.impl,
  // trigger and hits to decide, so an entry of the corpus can stand as a finding.
  std::size_t merge(Finding finding);
  // The finding whose trigger explains this failure.
  std::optional<std::size_t> match(const Case& c, std::string_view impl) const;

  // The finding's own trigger, then those of the findings that were merged into it from another driver or
  // with other features.
  std::vector<Trigger*> triggers_of(std::size_t index);

  const std::vector<Finding>& all() const { return findings_; }
  Finding& operator[](std::size_t index) { return findings_[index]; }

 private:
  std::vector<Finding> findings_;
  // By the index of the finding. They are not stored: one shrink learns each again.
  std::multimap<std::size_t, Trigger> aliases_;
};

}  // namespace diffdnn
