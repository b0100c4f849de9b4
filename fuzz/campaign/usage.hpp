// The time and memory that processes use.
#pragma once

#include <sys/types.h>

#include <map>
#include <set>

namespace diffdnn {

// On a steady clock, from some moment in the past.
double wall_seconds();
// Of this process, without its children.
double own_cpu_seconds();
// Of the children that it has waited for, and theirs.
double children_cpu_seconds();

// Proportional set sizes, so that shared pages count once.
double own_memory_mb();
std::map<pid_t, double> memory_mb_of_groups(const std::set<pid_t>& groups);

}  // namespace diffdnn
