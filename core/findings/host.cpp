#include "core/findings/host.hpp"

#include <cpuid.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/support/text.hpp"

namespace diffdnn {
namespace {

std::string cpu_brand() {
  constexpr unsigned kFirstLeaf = 0x80000002;
  std::array<std::array<unsigned, 4>, 3> leaves{};
  for (unsigned leaf = kFirstLeaf; auto& [a, b, c, d] : leaves) __get_cpuid(leaf++, &a, &b, &c, &d);
  const auto letters = std::bit_cast<std::array<char, sizeof leaves>>(leaves);
  return fmt::to_string(fmt::join(words({letters.begin(), std::ranges::find(letters, '\0')}), " "));
}

std::string system_name() {
  utsname name{};
  uname(&name);
  return fmt::format("{} {} {}", name.sysname, name.release, name.machine);
}

}  // namespace

const Host& this_host() {
  const auto size = [](int name) { return std::max<std::int64_t>(0, sysconf(name)); };
  static const Host kHost{
      cpu_brand(),
      {size(_SC_LEVEL1_DCACHE_SIZE), size(_SC_LEVEL2_CACHE_SIZE), size(_SC_LEVEL3_CACHE_SIZE)},
      system_name()};
  return kHost;
}

bool same_cpu(const Host& a, const Host& b) { return a.cpu == b.cpu && a.caches == b.caches; }

std::string describe(const CacheSizes& caches) {
  return fmt::format("L1d {} KiB, L2 {} KiB, L3 {} KiB", caches.l1 / 1024, caches.l2 / 1024,
                     caches.l3 / 1024);
}

}  // namespace diffdnn
