#pragma once

#include <algorithm>
#include <memory_resource>
#include <string_view>

namespace tmprof {

// Copies of strings that stay where they are until all are dropped together.
class TextArena {
 public:
  std::string_view keep(std::string_view text) {
    if (text.empty()) return {};
    char* copy = static_cast<char*>(memory_.allocate(text.size(), 1));
    std::copy(text.begin(), text.end(), copy);
    size_ += text.size();
    return {copy, text.size()};
  }
  std::size_t size() const { return size_; }
  void clear() {
    memory_.release();
    size_ = 0;
  }

 private:
  std::pmr::monotonic_buffer_resource memory_;
  std::size_t size_ = 0;
};

}  // namespace tmprof
