// A property of your own: negating both factors of a matmul leaves the product as it was.
#include <properties/property.hpp>

using namespace diffdnn;

bool applies(const Case& c) {
  return !is_integer(c.operands[0].type) && !is_integer(c.operands[1].type) &&
         c.attributes.zero_points.empty();
}

Tensors negated(Tensors inputs, Arg arg) {
  for (float& value : inputs.at(arg)) value = -value;
  return inputs;
}

void signs_cancel(Lab& lab, const Case& c) {
  const Run& first = lab.run(c);
  const Run& second = lab.run(c, negated(negated(first.inputs, DNNL_ARG_SRC), DNNL_ARG_WEIGHTS));
  lab.expect_same(first, second.outputs);
}

int main(int argc, char** argv) {
  return run_properties(argc, argv, {{"Matmul.signs_cancel", {"matmul"}, applies, signs_cancel}});
}
