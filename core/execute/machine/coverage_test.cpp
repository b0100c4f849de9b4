#include "core/execute/machine/coverage.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <oneapi/dnnl/dnnl.h>

#include <barrier>
#include <csignal>
#include <fstream>
#include <set>
#include <thread>

#include "core/execute/library.hpp"
#include "core/execute/machine/amx.hpp"
#include "core/execute/machine/kernels.hpp"
#include "core/execute/machine/library_file.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/testing/child.hpp"
#include "core/testing/program.hpp"

namespace diffdnn {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::Not;

// For child processes only.
struct ArmedLibrary {
  explicit ArmedLibrary(Coverage& coverage, const std::filesystem::path& path = default_library())
      : handle(dlopen(path.c_str(), RTLD_NOW)), image(image_containing(dlsym(handle, "dnnl_version"))) {
    coverage.arm(image);
  }

  dnnl_cpu_isa_t isa() const {
    return reinterpret_cast<dnnl_cpu_isa_t (*)()>(dlsym(handle, "dnnl_get_effective_cpu_isa"))();
  }

  void multiply() const {
    const float a = 2, b = 3;
    float c = 0;
    reinterpret_cast<decltype(&dnnl_sgemm)>(dlsym(handle, "dnnl_sgemm"))('N', 'N', 1, 1, 1, 1, &a, 1, &b, 1,
                                                                         0, &c, 1);
    EXPECT_EQ(c, 6);
  }

  void* handle;
  Image image;
};

void ask_isa(Coverage& coverage, const std::filesystem::path& path = default_library()) {
  ASSERT_EQ(run_in_child([&] { ArmedLibrary(coverage, path).isa(); }), 0);
}

TEST(Coverage, ReportsEachBlockOnceEvenAcrossACrash) {
  Coverage coverage;
  EXPECT_EQ(coverage.blocks().all, 0);
  EXPECT_EQ(run_in_child([&] {
              ArmedLibrary(coverage).isa();
              std::raise(SIGKILL);
            }),
            SIGKILL);
  const auto first = coverage.take_new();
  EXPECT_GT(first.size(), 50);
  EXPECT_GT(coverage.blocks().outside_reorders, 500'000);
  EXPECT_LT(coverage.blocks().outside_reorders, coverage.blocks().all);

  ask_isa(coverage);
  EXPECT_THAT(coverage.take_new(), IsEmpty());
  EXPECT_EQ(coverage.hit_blocks(), first);

  ASSERT_EQ(run_in_child([&] { ArmedLibrary(coverage).multiply(); }), 0);
  const auto second = coverage.take_new();
  EXPECT_THAT(second, Not(IsEmpty()));
  EXPECT_EQ(coverage.hit_blocks(first.size()), second);
  EXPECT_EQ(coverage.hit().all, first.size() + second.size());
}

TEST(Coverage, AStrippedLibraryHasTheSameBlocksInTheSameOrder) {
  const ScratchFolder folder;
  const auto library = std::filesystem::canonical(default_library());
  const std::string stripped = folder / "libdnnl.so";
  std::filesystem::copy_file(library, stripped);
  std::fstream(stripped).seekp(offsetof(Elf64_Ehdr, e_shnum)).write("\0\0\0", 4);
  // The copy looks for its dependencies beside itself.
  const auto gomp = library.parent_path() / "libgomp.so.1";
  if (exists(gomp)) std::filesystem::create_symlink(gomp, folder / "libgomp.so.1");

  Coverage with_symbols, without;
  ask_isa(with_symbols);
  ask_isa(without, stripped);
  EXPECT_EQ(without.fingerprint(), with_symbols.fingerprint());
  EXPECT_EQ(without.hit_blocks(), with_symbols.hit_blocks());
  EXPECT_EQ(without.blocks().outside_reorders, with_symbols.blocks().all);
  EXPECT_THAT(jit_kernels(stripped, {}), IsEmpty());
}

TEST(Coverage, ResumesWithoutReportingOldBlocks) {
  Coverage earlier;
  ask_isa(earlier);
  const auto all = earlier.hit_blocks();
  ASSERT_GT(all.size(), 10);
  std::vector old(all.begin(), all.begin() + 10);
  constexpr Block kNoSuchBlock = 1;
  old.push_back(kNoSuchBlock);

  Coverage resumed(old);
  ask_isa(resumed);
  EXPECT_EQ(resumed.take_new(), std::vector(all.begin() + 10, all.end()));
  EXPECT_EQ(resumed.hit_blocks(), all);
}

TEST(Coverage, AWorkerTakesOnlyWhatItsOwnThreadsHit) {
  Coverage coverage;
  ASSERT_EQ(run_in_child([&] {
              coverage.join();
              const ArmedLibrary library(coverage);
              std::barrier start(4);
              std::array<std::thread, 4> threads;
              for (auto& thread : threads) {
                thread = std::thread([&] {
                  start.arrive_and_wait();
                  library.multiply();
                });
              }
              for (auto& thread : threads) thread.join();
              EXPECT_EQ(coverage.take_new(), coverage.hit_blocks());
            }),
            0);
  const auto hit = coverage.hit_blocks();
  EXPECT_GT(hit.size(), 100);
  EXPECT_EQ(std::set(hit.begin(), hit.end()).size(), hit.size());
  EXPECT_THAT(coverage.take_new(), IsEmpty());

  const auto kernels = jit_kernels(default_library(), hit);
  EXPECT_THAT(kernels, Contains(testing::Field(&JitKernel::reached, true)));
  EXPECT_THAT(kernels, Contains(JitKernel{"jit_amx_tilecfg_t", false}));
  EXPECT_THAT(kernels, Contains(JitKernel{"brgemm_matmul_t", false}));
}

TEST(Coverage, EmulationInOneProcessLeavesTheOthersAlone) {
  if (!is_emulated(Isa::amx)) GTEST_SKIP() << "this host does not emulate AMX";
  Coverage coverage;
  ASSERT_EQ(run_in_child([&] {
              const ArmedLibrary library(coverage);
              prepare_amx(library.image);
              EXPECT_EQ(run_in_child([&] {
                          emulate_amx(library.image);
                          EXPECT_EQ(library.isa(), dnnl_cpu_isa_avx512_core_amx);
                        }),
                        0);
              EXPECT_THAT(coverage.take_new(), Not(IsEmpty()));
              EXPECT_NE(library.isa(), dnnl_cpu_isa_avx512_core_amx);
            }),
            0);
}

TEST(LibraryFile, RefusesWhatIsNotAWholeLibrary) {
  const ScratchFolder folder;
  write_file(folder / "text", std::string(100, 'x'));
  std::string start(4096, '\0');
  std::ifstream(default_library()).read(start.data(), std::ssize(start));
  write_file(folder / "cut", start);
  EXPECT_THROW(LibraryFile(folder / "missing").code(), SetupError);
  EXPECT_THROW(LibraryFile(folder / "text").code(), SetupError);
  EXPECT_THROW(LibraryFile(folder / "cut").code(), SetupError);
}

}  // namespace
}  // namespace diffdnn
