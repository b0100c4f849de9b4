// Seeds as batch files for benchdnn, one for each driver and ISA cap. A batch file cannot name its driver,
// cap or thread count, so a comment does, before the cases that it governs:
//   # ONEDNN_MAX_CPU_ISA=AVX2 OMP_NUM_THREADS=3 benchdnn --conv --batch=conv-AVX2.batch
//   --reset --dt=u8:s8:s8 mb1ic8oc8_iw5ow3kw3sw1pw0 # data=wide
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "fuzz/campaign/record.hpp"

namespace diffdnn {

// Returns how many it wrote. Files of other names are left alone. Throws SetupError.
std::size_t export_seeds(std::span<const Seed> seeds, const std::filesystem::path& folder);

// From a campaign's folder, or from the `seeds` folder of a corpus, where a file not named *.batch may hold
// whatever `diffdnn run` reads. Throws InputError.
std::vector<Case> load_seeds(const std::filesystem::path& path);

// Whatever `diffdnn run` reads. Bad lines get a warning, and the rest still count. Throws InputError if there
// are too many.
std::vector<Case> read_all_cases(const std::filesystem::path& path);

}  // namespace diffdnn
