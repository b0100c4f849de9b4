// The machine that a finding was made on.
#pragma once

#include <cstdint>
#include <string>

namespace diffdnn {

// In bytes. They steer oneDNN's blocking and dispatch, so a line may reach another kernel where they differ.
struct CacheSizes {
  std::int64_t l1 = 0;
  std::int64_t l2 = 0;
  std::int64_t l3 = 0;

  bool operator==(const CacheSizes&) const = default;
};

struct Host {
  // The brand string: "AMD EPYC 9R14".
  std::string cpu;
  CacheSizes caches;
  // "Linux 6.1.0 x86_64".
  std::string system;
};

const Host& this_host();
// Whether oneDNN can be expected to dispatch alike on both.
bool same_cpu(const Host& a, const Host& b);
// "L1d 32 KiB, L2 1024 KiB, L3 32768 KiB".
std::string describe(const CacheSizes& caches);

}  // namespace diffdnn
