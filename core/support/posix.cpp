#include "core/support/posix.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/support/error.hpp"

namespace diffdnn {

void require_system(bool succeeded, std::string_view what) {
  if (!succeeded) throw SetupError(fmt::format("cannot {}: {}", what, std::strerror(errno)));
}

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

Mapping::Mapping(std::size_t size, int protection, int sharing) : size_(size) {
  void* address = mmap(nullptr, size, protection, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require_system(address != MAP_FAILED, "reserve address space (is `ulimit -v` set?)");
  data_ = static_cast<std::byte*>(address);
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

}  // namespace diffdnn
