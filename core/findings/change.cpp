#include "core/findings/change.hpp"

namespace diffdnn {
namespace {

bool dispatches_reference(const Result& result) {
  return !result.checks.empty() && is_reference_impl(result.checks.front().impl);
}

}  // namespace

Change change_between(const Result& before, const Result& after) {
  if (after.verdict == Verdict::fail) {
    return before.verdict == Verdict::fail ? Change::still_fails : Change::newly_fails;
  }
  if (before.verdict == Verdict::skipped || after.verdict == Verdict::skipped) return Change::none;
  if (after.verdict == Verdict::unsupported) {
    return before.verdict == Verdict::unsupported ? Change::none : Change::now_unsupported;
  }
  if (before.verdict == Verdict::unsupported) return Change::now_supported;
  if (dispatches_reference(after) && !dispatches_reference(before)) return Change::fell_back_to_ref;
  return before.verdict == Verdict::fail ? Change::fixed : Change::none;
}

}  // namespace diffdnn
