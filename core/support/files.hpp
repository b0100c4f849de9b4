#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace diffdnn {

// Throws InputError.
std::string read_file(const std::filesystem::path& path);

// Makes the folder if need be, and replaces the file by atomic rename: after a kill or on a full disk, the
// old contents are whole. Throws SetupError.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace diffdnn
