#include "core/testing/examples.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/batch/line.hpp"
#include "core/oracle/oracle.hpp"

namespace diffdnn {

Expected outputs_for(const std::string& line, const Inputs& inputs) {
  const Case c = parse_line(line);
  const Plan plan = make_plan(c);
  Floats storage(Data::floats_for(plan));
  const Data data(plan, storage.data());
  fill_inputs(c, data, 0);
  for (const auto& [arg, values] : inputs) {
    if (values.size() != data.input(arg).size()) throw std::length_error("an input of " + line);
    std::ranges::copy(values, data.input(arg).begin());
  }
  return expected_outputs(c, data);
}

Ranges ranges_for(const std::string& line, const Inputs& inputs, Arg output) {
  return outputs_for(line, inputs).at(output);
}

Floats values_for(const std::string& line, const Inputs& inputs, Arg output) {
  Floats values;
  for (const Range range : ranges_for(line, inputs, output))
    values.push_back(range.low == range.high ? range.low : NAN);
  return values;
}

std::string obstacle_of(const std::string& line) {
  const Case c = parse_line(line);
  return obstacle_to(c, make_plan(c)).value_or("");
}

}  // namespace diffdnn
