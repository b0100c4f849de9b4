// oneDNN as it lies in this process's memory.
#pragma once

#include <link.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace diffdnn {

struct Image {
  std::string path;
  // Add it to an address in the file to get one in memory.
  std::byte* base = nullptr;
  std::span<const ElfW(Phdr)> segments;
};

// The loaded object that holds this code or data.
Image image_containing(const void* address);

// Sends the image's own calls of an imported function to `replacement`. Other objects are untouched.
void redirect_import(const Image& image, std::string_view name, void* replacement);

}  // namespace diffdnn
