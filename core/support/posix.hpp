// Owners of operating-system resources.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

namespace diffdnn {

// Throws SetupError with errno's text unless `succeeded`.
void require_system(bool succeeded, std::string_view what);

class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return number_; }

 private:
  int number_;
};

// Anonymous memory that costs nothing until it is touched.
class Mapping {
 public:
  Mapping() = default;
  // `sharing` is MAP_SHARED or MAP_PRIVATE.
  Mapping(std::size_t size, int protection, int sharing);
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool contains(const void* address) const { return address >= data_ && address < data_ + size_; }

 private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace diffdnn
