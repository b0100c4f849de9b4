// What a case asks of the library, as data. The executor performs a plan, and a reproducer prints it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/case/case.hpp"

namespace diffdnn {

// An `updated` tensor is an output whose old contents are an input.
enum class Role : std::uint8_t { input, output, updated };
// A backward primitive that needs a workspace gets it from a run of Plan::forward, on the forward tensors.
enum class Stage : std::uint8_t { main, forward, both };
// How the library is told of a tensor. Most descriptors are `queried`: given at creation, then read back from
// the implementation, which settles `any`. The others are `stated` by the layout alone, `flat` (one dim
// holding every element), or a `host_scalar`. An `appended` tensor is no argument: it is dst's compensation.
enum class Description : std::uint8_t { queried, stated, flat, host_scalar, appended };

// The sums that follow int8 weights in their buffer, each as the dims that it keeps, or 0 if it is absent.
struct Compensation {
  Mask signed_source = 0;
  Mask zero_point = 0;
  // The weights are stored at half their value, as kernels without VNNI want them.
  bool halved = false;

  bool operator==(const Compensation&) const = default;
};

struct Tensor {
  std::string name;
  Arg arg = 0;
  Dims dims;
  DataType type = DataType::f32;
  Layout layout = {};
  Role role = Role::input;
  Description description = Description::queried;
  Mask runtime = 0;
  // How the old contents of an updated tensor are stored, if not as `type`.
  DataType old_type = DataType::undef;
  // In-place use: the earlier tensor whose buffer this one shares, or 0.
  Arg shares = 0;
  Stage stage = Stage::main;
  Compensation compensation = {};

  bool is_read() const { return role != Role::output; }
  bool is_written() const { return role != Role::input; }
  DataType input_type() const { return old_type == DataType::undef ? type : old_type; }
};

// The objects that a call can name. `result` is where it stores the new primitive descriptor.
enum class Handle : std::uint8_t { result, engine, attributes, post_ops, forward, null };

// An int or an enumerator. A reproducer prints the spelling, if there is one.
struct Constant {
  int value = 0;
  std::string_view spelling = {};
};
#define DIFFDNN_CONSTANT(name) (::diffdnn::Constant{static_cast<int>(name), #name})

// The memory descriptor of one of the plan's tensors; null if the plan has none with that arg.
struct DescriptorOf {
  Arg arg = 0;
};

// A Tensor here is only described: it is not one of the plan's, and has no data.
using Argument = std::variant<Handle, Constant, Dim, float, Dims, std::vector<float>, DescriptorOf,
                              std::vector<DescriptorOf>, Tensor>;

// A call of oneDNN's C API that returns a status.
struct Call {
  std::string_view function;
  std::vector<Argument> arguments;
};

struct Plan {
  std::vector<Tensor> tensors;
  // Sets the attributes.
  std::vector<Call> preparation;
  // Creates the hint of a backward primitive, which Handle::forward then names.
  std::optional<Call> forward;
  Call create;
  // Roughly, the multiply-adds in one run, if they outnumber the elements. It sizes budgets and time limits.
  double work = 0;

  const Tensor* find(Arg arg) const;
  Tensor* find(Arg arg);
  double elements() const;
  double cost() const { return work + elements(); }
};

Constant constant_of(Algorithm algorithm);
Constant constant_of(DataType type);
// The dnnl_prop_kind_t.
Constant constant_of(Direction direction);

// The primitive's own plan, with the tensors and calls of the attributes added.
Plan make_plan(const Case& c);

}  // namespace diffdnn
