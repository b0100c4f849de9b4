#include "core/support/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>

#include "core/support/error.hpp"

namespace diffdnn {

std::string read_file(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) refuse("{}: is a folder, not a file", path.string());
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse("{}: {}", path.string(), std::strerror(errno));
  return {std::istreambuf_iterator<char>(file), {}};
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  const auto draft = path.parent_path() / fmt::format(".{}.{}.draft", path.filename().string(), getpid());
  if (!error) {
    std::ofstream file(draft, std::ios::binary);
    file << contents;
    file.close();
    if (!file) error.assign(errno, std::generic_category());
  }
  if (!error) std::filesystem::rename(draft, path, error);
  if (error) {
    unlink(draft.c_str());
    throw SetupError(fmt::format("cannot write {}: {}", path.string(), error.message()));
  }
}

}  // namespace diffdnn
