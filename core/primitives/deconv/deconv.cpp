#include "core/primitives/kit/convolution.hpp"

namespace diffdnn {
namespace {

class Deconv final : public Convolution {
 public:
  Deconv()
      : Convolution(true, {"dnnl_deconvolution_forward_primitive_desc_create",
                           "dnnl_deconvolution_backward_data_primitive_desc_create",
                           "dnnl_deconvolution_backward_weights_primitive_desc_create"}) {
    name = "deconv";
    logged_as = "deconvolution";
    weight = 1.2;
  }

  // The convolution with src and dst exchanged.
  std::optional<Case> basic_form(const Case& c) const override {
    Case conv = c;
    conv.primitive = &find_primitive("conv");
    conv.algorithm = dnnl_convolution_direct;
    if (c.direction != Direction::backward_weights)
      conv.direction = c.is_forward() ? Direction::backward_data : Direction::training;
    std::swap(conv.geometry.in_channels, conv.geometry.out_channels);
    std::swap(conv.operands[kSrc], conv.operands[kDst]);
    if (Layout& weights = conv.operands[kWeights].layout; weights.is_explicit()) {
      const char out = c.geometry.groups == 0 ? 'a' : 'b';
      for (char& letter : weights.tag) {
        const int lower = std::tolower(letter);
        letter = static_cast<char>(letter + (lower == out ? 1 : lower == out + 1 ? -1 : 0));
      }
    }
    return conv;
  }
};

}  // namespace

const Primitive& deconv_primitive() {
  static const Deconv primitive;
  return primitive;
}

}  // namespace diffdnn
