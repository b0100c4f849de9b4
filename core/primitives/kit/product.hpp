// What convolution, deconvolution, inner product and matmul share: dst is a sum of products of src and
// weights. Each states its loops once, and gets every direction's reference from them.
#pragma once

#include <optional>
#include <string>

#include "core/case/primitive.hpp"
#include "core/oracle/bounded_sum.hpp"

namespace diffdnn {

struct Nest {
  // `a` steps through src, `b` through the weights, and `out` through dst.
  Loops loops;
  // Unless `padded_dims` is empty, the loops see the operand `padded` inside a zero tensor of those dims,
  // starting at `origin`. What falls outside is unused.
  std::size_t padded = 0;
  Dims padded_dims = {};
  Dims origin = {};
  // How many steps of the loops over a window can meet in one element of the padded operand.
  Dim taps = 1;
};

class Product : public Primitive {
 public:
  static constexpr std::size_t kSrc = 0;
  static constexpr std::size_t kWeights = 1;
  static constexpr std::size_t kDst = 2;
  static constexpr std::size_t kBias = 3;

  Product();

  void add_facts(const Case& c, Facts& facts) const override;
  std::optional<std::string> obstacle(const Case& c) const override;
  Values values(const Case& c, const Tensor& tensor, int attempt) const override;
  Expected reference(const Case& c, const Data& data) const override;

 protected:
  // One forward sum and its inputs. A fused convolution has two.
  struct Layer {
    Nest nest;
    Factor src;
    Dims src_dims;
    DataType src_type;
    // Whose scales src has.
    Arg src_arg;
    Arg weights;
    Arg bias;
    Dims dst_dims;
  };

  virtual Nest nest(const Case& c) const = 0;
  // The dims of src or the weights that one element of dst sums over.
  virtual Mask summed_dims(const Case& c, std::size_t operand) const = 0;
  // A bias, or scales that vary in no summed dim, as dims that broadcast to dst. By default, its channels.
  virtual Dims dims_in_dst(const Dims& dims, std::size_t dst_rank) const;

  // Up to and including the bias.
  Ranges forward(const Case& c, const Data& data, const Layer& layer) const;
  Layer first_layer(const Case& c, const Data& data) const;
  // The tensors, the work, and a call that lacks only what the caller inserts: `function` is for the
  // direction, `before` goes before the descriptors and `after` after them.
  Plan plan_of(const Case& c, std::string_view function, std::vector<Argument> before,
               const std::vector<Argument>& after) const;
  // The products that one output sums, in the case's direction.
  Dim terms(const Case& c) const;

  // Whether kernels without VNNI halve the weights of an s8 source.
  bool halves_weights_ = false;
};

// Which operand a direction writes.
std::size_t written_operand(const Case& c);

// For the drivers with a direction: all but matmul.
Options layer_options();
// The direction, and the types in each.
void add_layer_type_knobs(Knobs& knobs);
// No bias, or one of the types that goes with src.
Knob bias_knob();
// Limits scales and zero points to what those drivers define, with `channels` as the weights' mask.
void repair_layer_attributes(Case& c, Mask channels);

}  // namespace diffdnn
