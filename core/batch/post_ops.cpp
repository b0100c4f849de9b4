#include "core/batch/post_ops.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/batch/quants.hpp"
#include "core/case/primitive.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// What follows a post-op's name.
class Fields {
 public:
  Fields(std::string_view text, char separator, std::size_t most, std::string_view form) {
    if (!text.empty()) fields_ = split(text, separator);
    if (fields_.size() > most) refuse("too many fields; expected {}", form);
  }
  std::string_view at(std::size_t index, std::string_view otherwise) const {
    return index < fields_.size() ? fields_[index] : otherwise;
  }

 private:
  std::vector<std::string_view> fields_;
};

PostOp parse_sum(std::string_view text) {
  constexpr int kLargest = 1 << 24;
  const Fields fields(text, ':', 3, "sum[:SCALE[:ZERO_POINT[:TYPE]]]");
  return {.kind = PostOpKind::sum,
          .alpha = parse_real(fields.at(0, "1"), "the scale of sum"),
          .beta = static_cast<float>(parse_integer(fields.at(1, "0"), "a zero point", -kLargest, kLargest)),
          .type = parse_data_type(fields.at(2, "undef"))};
}

DataType parse_tensor_type(std::string_view text) {
  const DataType type = parse_data_type(text);
  if (type == DataType::undef) refuse("this post-op needs a data type, as in add:f32");
  return type;
}

PostOp parse_depthwise(std::string_view text) {
  constexpr std::string_view kForm = "dw:kKsSpP[:TYPE], such as dw:k3s1p1";
  constexpr Dim kLargest = 1 << 16;
  const Fields fields(text, ':', 2, kForm);
  const std::string_view sizes = fields.at(0, "");
  const std::size_t s = sizes.find('s');
  const std::size_t p = sizes.find('p', s);
  if (!sizes.starts_with('k') || p == std::string_view::npos) refuse("expected {}", kForm);
  return {.kind = PostOpKind::depthwise,
          .type = parse_tensor_type(fields.at(1, "f32")),
          .kernel = parse_integer(sizes.substr(1, s - 1), "the kernel", 1, kLargest),
          .stride = parse_integer(sizes.substr(s + 1, p - s - 1), "the stride", 1, kLargest),
          .padding = parse_integer(sizes.substr(p + 1), "the padding", 0, kLargest)};
}

PostOp parse_binary(const Case& c, Algorithm algorithm, std::string_view text, const Dims& dst) {
  const bool dotted = algorithm == dnnl_binary_select && text.substr(0, text.find(':')).contains('.');
  // After a colon, a dotted select describes its condition, which is always s8 and as large as dst.
  if (dotted) text = text.substr(0, text.find(':'));
  const Fields fields(text, dotted ? '.' : ':', 4, "OP:TYPE[:MASK[:TAG[:STRIDES]]]");
  PostOp post_op{.kind = PostOpKind::binary,
                 .algorithm = algorithm,
                 .type = parse_tensor_type(fields.at(0, "undef")),
                 .mask = parse_mask(c, fields.at(1, "0"), 0),
                 .layout = {.tag = parse_tag(fields.at(2, "any"), dst.size())}};
  if (const std::string_view given = fields.at(3, ""); !given.empty()) {
    const Dims strides = parse_dims(given);
    if (strides.size() != dst.size())
      refuse("{} strides for a tensor of {} dims", strides.size(), dst.size());
    post_op.layout = layout_with_strides(strides, masked(dst, post_op.mask));
  }
  return post_op;
}

PostOp parse_post_op(const Case& c, std::string_view entry, const Dims& dst) {
  static const std::vector<Algorithm> algorithms = [] {
    std::vector<Algorithm> both = algorithms_of("binary");
    both.append_range(algorithms_of("eltwise"));
    return both;
  }();
  const std::string_view name = entry.substr(0, entry.find(':'));
  const std::string_view rest = entry.substr(std::min(entry.size(), name.size() + 1));
  if (same_ignoring_case(name, "sum")) return parse_sum(rest);
  if (same_ignoring_case(name, "dw")) return parse_depthwise(rest);
  if (same_ignoring_case(name, "prelu")) {
    return {.kind = PostOpKind::prelu,
            .mask = parse_mask(c, Fields(rest, ':', 1, "prelu[:MASK]").at(0, "0"), 0)};
  }
  const Algorithm algorithm = parse_algorithm(algorithms, name, "post-op");
  if (!is_eltwise(algorithm)) return parse_binary(c, algorithm, rest, dst);
  const Fields fields(rest, ':', 3, "ALGORITHM[:ALPHA[:BETA]]");
  // benchdnn reads a third number, once a scale, and drops it.
  parse_real(fields.at(2, "1"), "the scale");
  return {.algorithm = algorithm,
          .alpha = parse_real(fields.at(0, "0"), "alpha"),
          .beta = parse_real(fields.at(1, "0"), "beta")};
}

void parse_post_ops(Case& c, std::string_view text) {
  const auto entries = split_entries(text);
  if (entries.size() > kMaxPostOps)
    refuse("oneDNN takes at most {} post-ops, not {}", kMaxPostOps, entries.size());
  Dims dst = c.primitive->dims_of_arg(c, DNNL_ARG_DST);
  for (const auto entry : entries) {
    c.attributes.post_ops.push_back(parse_post_op(c, entry, dst));
    dst = dims_after(c.attributes.post_ops.back(), std::move(dst));
  }
}

std::string print_sum(const PostOp& sum) {
  std::string text = "sum";
  const bool typed = sum.type != DataType::undef;
  if (typed || sum.beta != 0 || sum.alpha != 1) text += ':' + print_real(sum.alpha);
  if (typed || sum.beta != 0) text += fmt::format(":{:.0f}", sum.beta);
  if (typed) text += fmt::format(":{}", name_of(sum.type));
  return text;
}

std::string print_eltwise(const PostOp& eltwise) {
  std::string text(name_of(eltwise.algorithm));
  if (eltwise.beta != 0 || eltwise.alpha != 0) text += ':' + print_real(eltwise.alpha);
  if (eltwise.beta != 0) text += ':' + print_real(eltwise.beta);
  return text;
}

std::string print_binary(const PostOp& binary, const Dims& dst) {
  const char separator = binary.algorithm == dnnl_binary_select ? '.' : ':';
  const Layout& layout = binary.layout;
  std::string text = fmt::format("{}:{}", name_of(binary.algorithm), name_of(binary.type));
  if (binary.mask != 0 || !layout.is_any()) text += separator + std::to_string(binary.mask);
  if (!layout.is_any()) text += separator + print_tag(layout.tag);
  if (layout.is_strided()) text += separator + print_dims(strides_of(layout, masked(dst, binary.mask)));
  return text;
}

std::string print_post_op(const PostOp& post_op, const Dims& dst) {
  switch (post_op.kind) {
    case PostOpKind::eltwise: return print_eltwise(post_op);
    case PostOpKind::sum: return print_sum(post_op);
    case PostOpKind::binary: return print_binary(post_op, dst);
    case PostOpKind::prelu: return post_op.mask == 0 ? "prelu" : fmt::format("prelu:{}", post_op.mask);
    case PostOpKind::depthwise: break;
  }
  std::string text = fmt::format("dw:k{}s{}p{}", post_op.kernel, post_op.stride, post_op.padding);
  return post_op.type == DataType::f32 ? text : fmt::format("{}:{}", text, name_of(post_op.type));
}

std::string print_post_ops(const Case& c) {
  std::string text;
  if (c.attributes.post_ops.empty()) return text;
  Dims dst = c.primitive->dims_of_arg(c, DNNL_ARG_DST);
  for (const PostOp& post_op : c.attributes.post_ops) {
    if (!text.empty()) text += '+';
    text += print_post_op(post_op, dst);
    dst = dims_after(post_op, std::move(dst));
  }
  return text;
}

}  // namespace

Option post_ops_option() { return {"attr-post-ops", "", parse_post_ops, print_post_ops}; }

}  // namespace diffdnn
