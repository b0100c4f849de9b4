#include "fuzz/campaign/tally.hpp"

#include <set>

#include "core/case/primitive.hpp"

namespace diffdnn {
namespace {

// A reason may hold numbers, and so come in endless variety.
constexpr std::size_t kMostReasons = 200;

void add(Counts& counts, const Counts& more) {
  for (const auto& [name, count] : more) counts[name] += count;
}

}  // namespace

void Tally::count(const Case& c, const Result& result) {
  ++cases;
  if (result.verdict == Verdict::skipped) count_skipped(result.reason);
  unsupported += result.verdict == Verdict::unsupported;

  std::uint64_t made = 0;
  for (const Check& check : result.checks) {
    if (!was_made(check)) continue;
    ++made;
    failures += check.verdict == Verdict::fail;
    optimized_checks += !is_reference_impl(check.impl);
    if (check.impl.empty()) continue;
    ++impls[check.impl];
    if (c.attributes.find(PostOpKind::depthwise)) ++depthwise_impls[check.impl];
  }
  if (made == 0) return;

  ++checked;
  vacuous += result.vacuous;
  checks += made;
  drivers[std::string(c.primitive->name)] += made;
  isas[std::string(name_of(c.environment.isa))] += made;
  std::set<DataType> present;
  for (const Operand& operand : c.operands) present.insert(operand.type);
  present.erase(DataType::undef);
  for (const DataType type : present) types[std::string(name_of(type))] += made;
}

void Tally::count_skipped(const std::string& reason, std::uint64_t count) {
  skipped[skipped.size() < kMostReasons || skipped.contains(reason) ? reason : "other reasons"] += count;
}

Tally& Tally::operator+=(const Tally& other) {
  for (const auto member :
       {&Tally::cases, &Tally::checked, &Tally::vacuous, &Tally::unsupported, &Tally::checks,
        &Tally::optimized_checks, &Tally::failures, &Tally::unconfirmed, &Tally::unexamined})
    this->*member += other.*member;
  for (const auto member :
       {&Tally::impls, &Tally::depthwise_impls, &Tally::drivers, &Tally::isas, &Tally::types})
    add(this->*member, other.*member);
  cpu_seconds += other.cpu_seconds;
  triage_seconds += other.triage_seconds;
  for (const auto& [reason, count] : other.skipped) count_skipped(reason, count);
  return *this;
}

}  // namespace diffdnn
