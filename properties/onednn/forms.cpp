#include "properties/onednn/forms.hpp"

#include "core/batch/line.hpp"

namespace diffdnn {

DataType type_of(const Case& c, Arg arg) {
  const auto operand = c.primitive->operand_of(c, arg);
  return operand ? c.operands[*operand].type : DataType::undef;
}

void set_type(Case& c, Arg arg, DataType type) { c.operands[*c.primitive->operand_of(c, arg)].type = type; }

bool is_bare(const Case& c) {
  const Attributes& attributes = c.attributes;
  return attributes.scales.empty() && attributes.zero_points.empty() && attributes.post_ops.empty();
}

bool has_empty_tensor(const Case& c) {
  return std::ranges::any_of(make_plan(c).tensors,
                             [](const Tensor& tensor) { return element_count(tensor.dims) == 0; });
}

Case case_like(const Case& like, std::string_view line) {
  Case c = parse_line(line);
  c.environment = like.environment;
  return c;
}

Case with_layouts(Case c, std::string_view tag) {
  for (std::size_t i = 0; i < c.operands.size(); ++i) {
    Operand& operand = c.operands[i];
    if (operand.type == DataType::undef || operand.layout.tag == "undef") continue;
    operand.layout = {.tag = parse_tag(tag, c.primitive->dims(c, i).size())};
  }
  for (PostOp& post_op : c.attributes.post_ops) post_op.layout = {};
  return c;
}

}  // namespace diffdnn
