// A benchdnn option of one driver, and the kinds that several drivers share.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case/knob.hpp"

namespace diffdnn {

struct Option {
  // Without the dashes.
  std::string name;
  // What benchdnn assumes. A line leaves the option out when it would print this.
  std::string default_text;
  // Called once for every option, in the order declared, after the descriptor. Throws InputError.
  std::function<void(Case&, std::string_view)> parse;
  std::function<std::string(const Case&)> print;
  // Whether commas in a batch file make a list of cases.
  bool is_list = true;
};

using Options = std::vector<Option>;
// Indexes into Case::operands.
using OperandList = std::vector<std::size_t>;

// FWD_B and BWD_WB read as FWD_D and BWD_W. They also give `bias` the type f32, if it names an operand.
Option direction_option(std::string default_text, std::optional<std::size_t> bias = std::nullopt);
Option algorithm_option(std::vector<Algorithm> allowed);
// One type for all the operands, or one for each, joined by colons. `always_each` prints each even if equal.
Option types_option(std::string name, OperandList operands, std::string default_text = "f32",
                    bool always_each = false);
// One tag for each operand, joined by colons; or one tag, which they all get.
Option tags_option(std::string name, OperandList operands, std::string default_text,
                   bool always_each = false);
// Declare it after the tags. A strided operand prints its default tag, as benchdnn requires.
Option strides_option(OperandList operands);
Option in_place_option();
Option integer_option(std::string name, Field<Dim> field, Dim default_value, Dim least, Dim most);
Option real_option(std::string name, Field<float> field, float default_value);
// Overrides the minibatch, and is never printed.
Option batch_option(Field<Dim> field);
// Read and dropped, since it does not change the case.
Option ignored_option(std::string name);
// Kept in Case::unchecked_options, unless it has its default value.
Option unchecked_option(const std::string& name, const std::string& default_text = "");

}  // namespace diffdnn
