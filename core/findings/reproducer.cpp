#include "core/findings/reproducer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <ranges>
#include <set>

#include "core/batch/line.hpp"
#include "core/findings/reproducer_runtime.hpp"
#include "core/findings/wording.hpp"
#include "core/oracle/oracle.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// A larger output is checked only from its first wrong element on, for this many.
constexpr std::size_t kMostExpected = 4096;
// Where values are not what went wrong, a larger input repeats this many.
constexpr std::size_t kMostRepeated = 4093;
// A race need not show at once.
constexpr int kAttemptsWithThreads = 20;

constexpr auto kIsaConstants = std::to_array<std::string_view>(
    {"default", "avx2", "avx512_core", "avx512_core_vnni", "avx512_core_bf16", "avx2_vnni", "avx", "sse41",
     "avx2_vnni_2", "avx512_core_fp16", "avx512_core_amx", "avx512_core_amx_fp16", "avx10_2_512",
     "avx10_2_512_amx_2"});
static_assert(kIsaConstants.size() == kIsaNames.size());

std::string spell_arg(Arg arg) {
  constexpr std::array kFlags{DIFFDNN_CONSTANT(DNNL_ARG_ATTR_POST_OP_DW),
                              DIFFDNN_CONSTANT(DNNL_ARG_ATTR_ZERO_POINTS),
                              DIFFDNN_CONSTANT(DNNL_ARG_ATTR_SCALES), DIFFDNN_CONSTANT(DNNL_ARG_MULTIPLE_SRC),
                              DIFFDNN_CONSTANT(DNNL_ARG_ATTR_PRECOMPUTED_REDUCTIONS)};
  constexpr std::array kPlain{DIFFDNN_CONSTANT(DNNL_ARG_SRC),          DIFFDNN_CONSTANT(DNNL_ARG_SRC_1),
                              DIFFDNN_CONSTANT(DNNL_ARG_SRC_2),        DIFFDNN_CONSTANT(DNNL_ARG_DST),
                              DIFFDNN_CONSTANT(DNNL_ARG_WEIGHTS),      DIFFDNN_CONSTANT(DNNL_ARG_BIAS),
                              DIFFDNN_CONSTANT(DNNL_ARG_MEAN),         DIFFDNN_CONSTANT(DNNL_ARG_VARIANCE),
                              DIFFDNN_CONSTANT(DNNL_ARG_SCALE),        DIFFDNN_CONSTANT(DNNL_ARG_SHIFT),
                              DIFFDNN_CONSTANT(DNNL_ARG_DIFF_SRC),     DIFFDNN_CONSTANT(DNNL_ARG_DIFF_DST),
                              DIFFDNN_CONSTANT(DNNL_ARG_DIFF_WEIGHTS), DIFFDNN_CONSTANT(DNNL_ARG_DIFF_BIAS),
                              DIFFDNN_CONSTANT(DNNL_ARG_DIFF_SCALE),   DIFFDNN_CONSTANT(DNNL_ARG_DIFF_SHIFT)};
  constexpr Arg kPostOp = DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE;
  if (arg >= kPostOp)
    return fmt::format("DNNL_ARG_ATTR_MULTIPLE_POST_OP({}) | {}", (arg / kPostOp) - 1,
                       spell_arg(arg % kPostOp));
  for (const auto [flag, spelling] : kFlags) {
    if ((arg & flag) == 0) continue;
    const Arg rest = arg - flag;
    return fmt::format("{} | {}", spelling,
                       flag == DNNL_ARG_MULTIPLE_SRC ? fmt::to_string(rest) : spell_arg(rest));
  }
  const auto* plain = std::ranges::find(kPlain, arg, &Constant::value);
  return plain == kPlain.end() ? fmt::to_string(arg) : std::string(plain->spelling);
}

std::string spell_real(float value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
  return fmt::format("{:#}f", value);
}

std::string spell_dims(const Dims& dims) {
  const auto spell = [](Dim dim) {
    return dim == DNNL_RUNTIME_DIM_VAL ? "DNNL_RUNTIME_DIM_VAL" : fmt::to_string(dim);
  };
  return fmt::format("{{{}}}", fmt::join(dims | std::views::transform(spell), ", "));
}

std::string spell_elements(const Tensor& tensor, bool for_creation) {
  const Layout& layout = tensor.layout;
  const std::string_view type = name_of(tensor.type);
  if (layout.tag == "undef") return "nullptr";
  if (tensor.description == Description::host_scalar)
    return fmt::format("MD(dnnl_memory_desc_create_host_scalar, {}.api)", type);
  if (tensor.description == Description::flat)
    return fmt::format("tagged({{{}}}, {}, dnnl_a)", element_count(tensor.dims), type);

  Dims dims = tensor.dims;
  for (std::size_t d = 0; d < dims.size() && for_creation; ++d) {
    if (has_bit(tensor.runtime, d)) dims[d] = DNNL_RUNTIME_DIM_VAL;
  }
  if (layout.is_blocked() && !is_common_tag(layout.tag))
    return fmt::format("spelled({}, {}, {:?})", spell_dims(dims), type, layout.tag);
  if (layout.is_any() || layout.is_blocked()) {
    return fmt::format("tagged({}, {}, dnnl_{})", spell_dims(dims), type,
                       layout.is_any() ? "format_tag_any" : layout.tag);
  }
  Dims strides = strides_of(layout, tensor.dims);
  const auto order = dim_order(layout.tag);
  bool unknown = false;
  for (const std::size_t d : order | std::views::reverse) {
    if (unknown && !layout.is_strided()) strides[d] = DNNL_RUNTIME_DIM_VAL;
    unknown |= dims[d] == DNNL_RUNTIME_DIM_VAL;
  }
  const Dim offset = unknown ? 0 : layout.offset;
  Dims offsets(dims.size());
  if (offset != 0) dims[order.front()] += offsets[order.front()] = offset;
  const auto whole = fmt::format("strided({}, {}, {})", spell_dims(dims), type, spell_dims(strides));
  return offset == 0 ? whole
                     : fmt::format("view({}, {}, {})", whole, spell_dims(tensor.dims), spell_dims(offsets));
}

// An expression for the tensor's memory descriptor. Run-time dims are hidden only at creation.
std::string spell_descriptor(const Tensor& tensor, bool for_creation) {
  const auto [signed_source, zero_point, halved] = tensor.compensation;
  std::string elements = spell_elements(tensor, for_creation);
  if (tensor.compensation == Compensation{}) return elements;
  return fmt::format("compensated({}, {}, {}, {})", elements, signed_source, zero_point, halved);
}

// One string literal, over as many lines as it takes.
std::string spell_text(const std::vector<std::string>& items) {
  constexpr std::size_t kWidth = 100;
  std::string text = "\"";
  std::size_t line_start = 0;
  for (const std::string& item : items) {
    if (text.size() + item.size() > line_start + kWidth) {
      text += "\"\n      \"";
      line_start = text.size();
    }
    text += (text.size() > 1 ? " " : "") + item;
  }
  return text + '"';
}

std::string spell_range(Range range) {
  if (range.is_unchecked()) return "*";
  return range.low == range.high ? fmt::to_string(range.low) : fmt::format("{}~{}", range.low, range.high);
}

// Writes one case as a function of the reproducer.
class CaseWriter {
 public:
  // Without a `failure`, the case only has to run.
  CaseWriter(const Case& c, const Check* failure, std::set<DataType>& types)
      : case_(&c), plan_(make_plan(c)), failure_(failure), types_(&types) {}

  std::string function(std::string_view name) {
    write_settings();
    write_tensors();
    line("dnnl_primitive_attr_t attributes;");
    line("dnnl_post_ops_t post_ops;");
    line("dnnl_primitive_desc_t pd = nullptr, forward = nullptr;");
    line("CALL(dnnl_primitive_attr_create(&attributes));");
    line("CALL(dnnl_post_ops_create(&post_ops));");
    for (const Call& call : plan_.preparation) write_call(call);
    if (plan_.forward) {
      write_call(*plan_.forward);
      line("forward = pd;");
    }
    write_call(plan_.create);
    line("problem.check(pd, forward);");
    return fmt::format("// {}\nvoid {}() {{\n{}}}\n\n", fmt::join(words(print_line(*case_)), " "), name,
                       body_);
  }

  std::string operator()(Handle handle) const {
    constexpr auto kNames =
        std::to_array<std::string_view>({"&pd", "engine", "attributes", "post_ops", "forward", "nullptr"});
    return std::string(name_in(kNames, handle));
  }
  std::string operator()(const Constant& constant) const {
    return constant.spelling.empty() ? fmt::to_string(constant.value) : std::string(constant.spelling);
  }
  std::string operator()(Dim dim) const { return fmt::to_string(dim); }
  std::string operator()(float real) const { return spell_real(real); }
  std::string operator()(const Dims& dims) const { return fmt::format("Dims{}.data()", spell_dims(dims)); }
  std::string operator()(const std::vector<float>& reals) const { return spell_list("float", reals); }
  std::string operator()(const std::vector<DescriptorOf>& tensors) const { return spell_list("Md", tensors); }
  std::string operator()(DescriptorOf of) const {
    const Tensor* tensor = plan_.find(of.arg);
    return tensor == nullptr ? "nullptr" : variable_of(*tensor) + ".md";
  }
  std::string operator()(const Tensor& tensor) const {
    types_->insert(tensor.type);
    return spell_descriptor(tensor, true);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body_ += "  " + fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  template <class Item>
  std::string spell_list(std::string_view type, const std::vector<Item>& items) const {
    return fmt::format("std::vector<{}>{{{}}}.data()", type,
                       fmt::join(items | std::views::transform(std::cref(*this)), ", "));
  }

  // The index keeps it apart from other tensors, and from the harness's own names.
  std::string variable_of(const Tensor& tensor) const {
    std::string name = tensor.name;
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return fmt::format("t{}_{}", &tensor - plan_.tensors.data(), name);
  }

  void write_call(const Call& call) {
    std::vector<std::string> arguments;
    arguments.reserve(call.arguments.size());
    for (const Argument& argument : call.arguments) arguments.push_back(std::visit(*this, argument));
    line("CALL({}({}));", call.function, fmt::join(arguments, ", "));
  }

  // A failure while choosing an implementation needs only the walk over them.
  int runs() const { return failure_ != nullptr && failure_->impl.empty() ? 0 : run_count(*case_, plan_); }

  void write_settings() {
    const Environment& environment = case_->environment;
    line("Problem problem;");
    if (failure_ != nullptr && !failure_->impl.empty()) {
      line("problem.implementation = {:?};", failure_->impl);
      if (failure_->position > 0) line("problem.position = {};", failure_->position);
      if (environment.threads > 1 || environment.concurrent)
        line("problem.attempts = {};", kAttemptsWithThreads);
      if (failure_->kind == Kind::hang) line("problem.seconds_to_hang = 10;");
    } else if (failure_ != nullptr) {
      line("problem.attempts = 0;");
    }
    if (environment.threads > 1) line("problem.threads = {};", environment.threads);
    if (runs() != 1) line("problem.runs = {};", runs());
    if (environment.concurrent) line("problem.concurrent = true;");
    if (environment.cached) line("problem.cached = true;");
    if (environment.guard == Guard::before) line("problem.guard_before = true;");
    line("problem.start();\n");
  }

  void write_tensors() {
    std::vector<float> storage(runs() > 0 ? Data::floats_for(plan_) : 0);
    // By tensor, and then by run.
    std::map<Arg, std::vector<std::string>> inputs;
    std::map<Arg, std::vector<std::string>> outputs;
    for (int run = 0; run < runs(); ++run) {
      const Data data(plan_, storage.data());
      const Expectation expectation = prepare_run(*case_, data, run);
      const bool whole = failure_ != nullptr && (failure_->mismatch || storage.size() <= kMostExpected);
      for (const Tensor& tensor : plan_.tensors) {
        const auto values = data.input(tensor.arg) |
                            std::views::take(whole ? storage.size() : kMostRepeated) |
                            std::views::transform([](float value) { return fmt::to_string(value); });
        if (tensor.is_read())
          inputs[tensor.arg].push_back(spell_text(values | std::ranges::to<std::vector>()));
      }
      for (const auto& [arg, ranges] : expectation.ranges) {
        if (whole) outputs[arg].push_back(spell_expected(arg, ranges));
      }
    }
    for (const Tensor& tensor : plan_.tensors) {
      if (tensor.description == Description::appended) {
        write_sums(tensor);
      } else {
        write_tensor(tensor);
      }
      for (const auto& [field, texts] : {std::pair{"input", &inputs}, std::pair{"expected", &outputs}}) {
        if (texts->contains(tensor.arg))
          line("{}.{} = {{{}}};", variable_of(tensor), field, fmt::join(texts->at(tensor.arg), ",\n      "));
      }
      body_ += '\n';
    }
  }

  void declare(const Tensor& tensor, std::string_view descriptor) {
    types_->insert({tensor.type, tensor.input_type()});
    line("Tensor& {} = problem.add({:?}, {}, {}, {});", variable_of(tensor), tensor.name,
         spell_arg(tensor.arg), name_of(tensor.type), descriptor);
  }

  // The sums end dst's buffer, in the plan's order, and are padded as dst is.
  void write_sums(const Tensor& sums) {
    const Tensor& weights = *plan_.find(DNNL_ARG_DST);
    Dims padded = weights.dims;
    for (std::size_t d = 0; d < padded.size(); ++d) {
      const Dim block = block_size(weights.layout.tag, d);
      padded[d] = (padded[d] + block - 1) / block * block;
    }
    padded = masked(padded, weights.compensation.signed_source | weights.compensation.zero_point);
    const auto from_here = std::ranges::count(&sums, plan_.tensors.data() + plan_.tensors.size(),
                                              Description::appended, &Tensor::description);
    declare(sums, fmt::format("strided({}, s32, {})", spell_dims(sums.dims),
                              spell_dims(row_major_strides(padded))));
    line("{}.shares = DNNL_ARG_DST;", variable_of(sums));
    line("{}.from_end = {};", variable_of(sums), from_here * element_count(padded) * sizeof(std::int32_t));
  }

  std::string spell_expected(Arg arg, std::span<const Range> ranges) const {
    std::vector<std::string> items;
    if (const auto& wrong = failure_->mismatch;
        ranges.size() > kMostExpected && wrong && wrong->arg == arg && !wrong->elements.empty()) {
      const auto first = std::min<std::size_t>(wrong->elements.front(), ranges.size() - kMostExpected);
      items.push_back(fmt::format("@{}", first));
      ranges = ranges.subspan(first);
    }
    for (const Range range : ranges | std::views::take(kMostExpected)) items.push_back(spell_range(range));
    return spell_text(items);
  }

  void write_tensor(const Tensor& tensor) {
    const std::string name = variable_of(tensor);
    const auto set = [&](bool wanted, std::string_view field, std::string_view value = "true") {
      if (wanted) line("{}.{} = {};", name, field, value);
    };
    const std::string given = (*this)(tensor);
    Tensor settled = tensor;
    if (!tensor.layout.is_explicit()) settled.layout = {.tag = plain_tag(tensor.dims.size())};
    const std::string for_memory = spell_descriptor(settled, false);

    declare(tensor, given);
    set(!tensor.layout.is_explicit(), "library_chooses");
    set(for_memory != given && runs() > 0, "memory_md", for_memory);
    set(tensor.description == Description::host_scalar, "host_scalar");
    set(tensor.is_written(), "written");
    set(tensor.stage != Stage::main, "in_forward");
    set(tensor.stage == Stage::forward, "in_main", "false");
    set(tensor.shares != 0, "shares", spell_arg(tensor.shares));
    set(tensor.input_type() != tensor.type, "input_type", name_of(tensor.input_type()));
  }

  const Case* case_;
  Plan plan_;
  const Check* failure_;
  std::set<DataType>* types_;
  std::string body_;
};

std::string heading(const Sighting& sighting) {
  const Finding& finding = sighting.finding;
  std::vector<std::string> lines{
      fmt::format("{}: {} fails in oneDNN {}, on {}.", finding.id, kernel_name(finding.check),
                  sighting.library.version, sighting.host.cpu),
      describe_failure(finding.check) + '.',
      "Exits with 1 while the bug is there, with 0 once it is gone, and with 125 if the kernel is not "
      "offered.",
      std::string(kReproducerCommand)};
  if (found_by_emulation(finding))
    lines.emplace_back("It was found on emulated AMX, and needs AMX hardware.");
  std::string text;
  for (const std::string& line : lines) text += fmt::format("// {}\n", fmt::join(words(line), " "));
  return text;
}

std::string define_types(const std::set<DataType>& types) {
  std::string text;
  for (const DataType type : types) {
    const TypeInfo& facts = info(type);
    text += fmt::format("const Type {}{{{}, {}, {}, {}, {}, {}}};\n", facts.name, constant_of(type).spelling,
                        facts.bits, facts.precision, facts.least_exponent, spell_real(facts.lowest),
                        spell_real(facts.highest));
  }
  return text;
}

}  // namespace

std::string print_reproducer(const Sighting& sighting) {
  const Finding& finding = sighting.finding;
  const Environment& environment = finding.minimal.environment;
  std::set<DataType> types;
  std::string functions;
  std::string steps = fmt::format("  CALL(dnnl_set_max_cpu_isa(dnnl_cpu_isa_{}));\n",
                                  name_in(kIsaConstants, environment.isa));
  if (environment.prefer_ymm) steps += "  CALL(dnnl_set_cpu_isa_hints(dnnl_cpu_isa_prefer_ymm));\n";
  if (finding.culprit) {
    functions += CaseWriter(*finding.culprit, nullptr, types).function("harmful_case");
    steps += "  harmful_case();\n";
  }
  functions += CaseWriter(finding.minimal, &finding.check, types).function("failing_case");
  std::string shared = define_types(types);
  if (functions.contains("compensated(")) shared += reproducer_compensation();
  return fmt::format(
      "{}\n{}{}\n// ---- The case.\n\n{}int main() {{\n{}  failing_case();\n  puts(\"passed\");\n}}\n\n{}",
      heading(sighting), reproducer_declarations(), shared, functions, steps, reproducer_harness());
}

}  // namespace diffdnn
