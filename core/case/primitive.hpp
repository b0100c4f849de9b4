// The interface that each primitive implements. The rest of diffdnn knows primitives only through it.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/case/data.hpp"
#include "core/case/knob.hpp"
#include "core/case/option.hpp"

namespace diffdnn {

// Short true statements about a case: "src is int8", "ic % 16 != 0". Triggers and feedback are made of them.
using Facts = std::vector<std::string>;

struct OperandSpec {
  // As in facts and in a line's comment. With a variable number of operands, the last spec serves the rest.
  std::string_view name;
  // Its name in a verbose log, without "diff_". Operands that share one take the log's tensors in order.
  std::string_view logged_as;
  // The argument that its scales and zero points name.
  Arg arg = 0;
};

// The attributes to generate, in forward directions. Repair removes whatever a case cannot have.
struct AttributeSupport {
  std::vector<Arg> scales;
  std::vector<Arg> zero_points;
  std::vector<PostOpKind> post_ops;
  // Whether scales and zero points may vary, and whether they may also have groups and other types.
  bool masks = false;
  bool groups = false;
  // fpmath and accumulation modes.
  bool math_modes = false;
};

// One line of a verbose log, for what the shared rules cannot read from it.
struct LoggedCall {
  struct Memory {
    // With its "diff_", if any.
    std::string name;
    DataType type = DataType::undef;
    // The fields after the strides: "f0_mask2", or "f1", "s8m1".
    std::vector<std::string> extras;
  };
  std::vector<Memory> tensors;
  // "alg" to "eltwise_relu".
  std::map<std::string, std::string> auxiliary;
  std::string descriptor;
};

// Option names, without dashes, to their text.
using Settings = std::map<std::string, std::string, std::less<>>;

class Primitive {
 public:
  virtual ~Primitive() = default;

  // The driver's name in benchdnn, and the primitive's in a verbose log.
  std::string_view name;
  std::string_view logged_as;
  // Its share of a campaign, before scheduling adjusts it.
  double weight = 1;
  std::vector<OperandSpec> operand_specs;
  AttributeSupport attribute_support;
  // Its own options and knobs; those of attributes and the environment are shared. Knobs are drawn in order.
  Options options;
  Knobs knobs;

  // ---- Text. Parsing starts from a case with one default operand for each spec, and throws InputError.

  virtual void parse_descriptor(Case& c, std::string_view text) const = 0;
  virtual std::string print_descriptor(const Case& c) const = 0;
  // The descriptor of the simplest case. Drawing starts from it, with the default of every option.
  virtual std::string_view simplest_descriptor() const = 0;
  // What a policy such as "per_oc" means for the scales or zero points of `arg`, or for a binary post-op
  // (arg 0), where that is not benchdnn's general rule.
  virtual std::optional<Mask> policy_mask(const Case& c, std::string_view policy, Arg arg) const;
  // Runs before a logged call is parsed. `settings` holds the direction and the auxiliary values so far;
  // types and layouts are copied to the operands afterwards.
  virtual void read_log(LoggedCall& call, Settings& settings) const;

  // ---- Shape.

  virtual Dims dims(const Case& c, std::size_t operand) const = 0;
  // Makes any assignment of the knobs valid, changing as little as it can. Must be idempotent. Layouts and
  // attributes are fitted to the dims before and after.
  virtual void repair(Case& c) const = 0;
  // Nudges a freshly drawn case towards what optimized kernels accept. Unlike repair, it never limits the
  // cases that users and shrinking can reach.
  virtual void favour(Case& c, Random& random) const;
  // Smaller cases that no single knob reaches, such as this one without a given dim. Not yet repaired.
  virtual std::vector<Case> smaller_forms(const Case& c) const;
  // The same computation under the more basic primitive that oneDNN implements this one with.
  virtual std::optional<Case> basic_form(const Case& c) const;
  // Facts that no single knob states, such as "kernel > input".
  virtual void add_facts(const Case& c, Facts& facts) const;

  // ---- Execution.

  // Why the case cannot be checked: documented undefined use, or a feature without a reference.
  virtual std::optional<std::string> obstacle(const Case& c) const;
  // Its own tensors and calls; make_plan adds those of the attributes.
  virtual Plan plan(const Case& c) const = 0;
  // How to fill one of its own inputs. `attempt` counts up while the outputs would be vacuous.
  virtual Values values(const Case& c, const Tensor& tensor, int attempt) const;
  // Overwrites the inputs that must agree with other inputs.
  virtual void derive_inputs(const Case& c, const Data& data) const;
  // The range of every output, before it is rounded to its type. Reads only inputs.
  virtual Expected reference(const Case& c, const Data& data) const = 0;

  // The operand that `arg` names. A fused depthwise's arguments have none.
  std::optional<std::size_t> operand_of(const Case& c, Arg arg) const;
  // The dims that the scales and zero points of `arg` vary over; for DNNL_ARG_DST, also post-ops.
  Dims dims_of_arg(const Case& c, Arg arg) const;
  std::string operand_name(std::size_t operand) const;
};

// Every primitive, by name.
std::span<const Primitive* const> primitives();
// Throws InputError.
const Primitive& find_primitive(std::string_view name);

// Case::operands[operand] as a tensor of a plan.
Tensor tensor_of(const Case& c, std::size_t operand, std::string name, Arg arg, Role role = Role::input);

}  // namespace diffdnn
