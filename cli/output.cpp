#include "cli/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "reports/version.h"

namespace tmprof {
namespace {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] void fail(std::string_view verb, const fs::path& path,
                       std::error_code error = {errno, std::generic_category()}) {
  throw std::system_error(error, fmt::format("cannot {} {}", verb, path.string()));
}

void write_bytes(const fs::path& path, const char* mode, std::string_view bytes, const fs::path& shown) {
  File file(std::fopen(path.c_str(), mode));
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) fail("write", shown);
  if (std::fclose(file.release()) != 0) fail("write", shown);
}

// Files under temporary names. Those that are not committed are removed.
class Staging {
 public:
  Staging() = default;
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    for (const Entry& entry : entries_) fs::remove(entry.temporary, ignored);
  }

  void add(const fs::path& target, std::string_view bytes) {
    static std::atomic<unsigned> serial;
    std::error_code error;
    if (fs::is_directory(target, error))
      fail("write", target, std::make_error_code(std::errc::is_a_directory));
    if (target.has_parent_path()) {
      fs::create_directories(target.parent_path(), error);
      if (error) fail("make the folder", target.parent_path(), error);
    }
    const fs::path temporary =
        target.parent_path() / fmt::format("{}{}-{}", kTemporaryPrefix, getpid(), serial++);
    fs::remove(temporary, error);  // process ids repeat, above all in containers
    entries_.push_back({temporary, target});
    write_bytes(temporary, "wbx", bytes, target);
  }

  void commit() {
    for (const Entry& entry : entries_) {
      std::error_code error;
      fs::rename(entry.temporary, entry.target, error);
      if (error) fail("write", entry.target, error);
    }
    entries_.clear();
  }

 private:
  struct Entry {
    fs::path temporary, target;
  };
  std::vector<Entry> entries_;
};

}  // namespace

void write_files(const fs::path& folder, const std::vector<OutputFile>& files) {
  Staging staging;
  for (const OutputFile& file : files) staging.add(folder / file.path, file.bytes);
  staging.commit();
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) {
    write_bytes(path, "wb", bytes, path);
    return;
  }
  Staging staging;
  staging.add(path, bytes);
  staging.commit();
}

bool written_by_tmprof(const fs::path& path) {
  std::error_code ignored;
  const File file(fs::is_regular_file(path, ignored) ? std::fopen(path.c_str(), "rb") : nullptr);
  if (!file) return false;
  std::array<char, kSignatureReach> block{};
  const auto block_is_signed = [&] {
    const std::string_view text(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    return text.find(kSignature) != std::string_view::npos;
  };
  return block_is_signed() ||
         (std::fseek(file.get(), -static_cast<long>(block.size()), SEEK_END) == 0 && block_is_signed());
}

void remove_leftovers(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(kTemporaryPrefix)) fs::remove(entry.path(), ignored);
  }
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const auto resolved = [](const fs::path& p) {
    std::error_code ignored;
    return (fs::weakly_canonical(fs::absolute(p, ignored), ignored) / "").string();
  };
  const std::string outer = resolved(folder);
  return !outer.empty() && resolved(path).starts_with(outer);
}

std::string read_file(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail("read", path);
  std::string bytes;
  std::array<char, 64 * 1024> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes.append(block.data(), size);
  }
  if (std::ferror(file.get()) != 0) fail("read", path);
  return bytes;
}

}  // namespace tmprof
