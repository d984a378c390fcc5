#include "parsers/bytes/walk.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <set>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace tmprof {
namespace {

namespace fs = std::filesystem;

std::string cannot_be_read(int error) {
  return "it cannot be read: " + std::generic_category().message(error);
}

fs::path normal(const fs::path& path) {
  std::error_code ignored;
  const fs::path full = fs::absolute(path, ignored).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

// The deepest folder that holds all inputs.
fs::path common_root(const std::vector<fs::path>& inputs) {
  fs::path root;
  for (const fs::path& input : inputs) {
    if (input == "-") continue;
    std::error_code ignored;
    const fs::path folder = fs::is_directory(input, ignored) ? normal(input) : normal(input).parent_path();
    if (root.empty()) root = folder;
    while (root.has_relative_path() &&
           std::mismatch(root.begin(), root.end(), folder.begin(), folder.end()).first != root.end()) {
      root = root.parent_path();
    }
  }
  return root;
}

class Walker {
 public:
  explicit Walker(const std::vector<fs::path>& excluded) {
    for (const fs::path& path : excluded) {
      struct stat status {};
      if (stat(path.c_str(), &status) == 0) excluded_.emplace(status.st_dev, status.st_ino);
    }
  }

  // A pipe or a device is read only if the user named it.
  void visit(const fs::path& location, const std::string& path, bool named) {
    struct stat status {};
    if (stat(location.c_str(), &status) != 0) return refuse(location, path, cannot_be_read(errno));
    const Identity identity{status.st_dev, status.st_ino};
    if (excluded_.contains(identity) && !(named && S_ISDIR(status.st_mode))) return;
    if (!seen_.insert(identity).second) {
      if (S_ISDIR(status.st_mode) && !named)
        refuse(location, path, "it is a link to a folder that was already read");
      return;
    }
    if (S_ISDIR(status.st_mode)) return visit_folder(location, path);
    if (S_ISREG(status.st_mode) || named)
      return files.push_back({location, path, static_cast<std::uint64_t>(status.st_size), "",
                              status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000});
    refuse(location, path,
           S_ISFIFO(status.st_mode) ? "it is a FIFO, not a file" : "it is a socket or device, not a file");
  }

  // Links come last, so that a file which has both goes by its own name.
  void visit_links() {
    while (!links_.empty()) {
      for (const FoundFile& link : std::exchange(links_, {})) visit(link.location, link.path, false);
    }
  }

  std::vector<FoundFile> files;

 private:
  using Identity = std::pair<dev_t, ino_t>;

  void refuse(const fs::path& location, const std::string& path, std::string problem) {
    files.push_back({location, path.empty() ? location.string() : path, 0, std::move(problem)});
  }

  void visit_folder(const fs::path& location, const std::string& path) {
    std::vector<std::pair<std::string, bool>> entries;  // name, and whether it is a link
    std::error_code error, ignored;
    for (fs::directory_iterator entry(location, error), end; !error && entry != end; entry.increment(error)) {
      entries.emplace_back(entry->path().filename(), entry->is_symlink(ignored));
    }
    if (error) refuse(location, path, cannot_be_read(error.value()));
    std::sort(entries.begin(), entries.end(),
              [](const auto& a, const auto& b) { return strverscmp(a.first.c_str(), b.first.c_str()) < 0; });
    const std::string prefix = path.empty() ? path : path + '/';
    for (const auto& [name, is_link] : entries) {
      if (is_link) {
        links_.push_back({location / name, prefix + name});
      } else if (name != ".git") {
        visit(location / name, prefix + name, false);
      }
    }
  }

  std::set<Identity> excluded_, seen_;
  std::vector<FoundFile> links_;
};

class Descriptor {
 public:
  // Without O_NONBLOCK, opening a FIFO waits for ever for a writer.
  explicit Descriptor(const fs::path& location)
      : fd_(location == "-" ? dup(STDIN_FILENO) : open(location.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (fd_ < 0) throw std::runtime_error(cannot_be_read(errno));
  }
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() { close(fd_); }

  std::size_t read_some(char* buffer, std::size_t size) {
    constexpr int kWaitForWriterMs = 1000;
    pollfd ready{fd_, POLLIN, 0};
    // A FIFO that has no writer yet reads as empty.
    if (std::exchange(first_read_, false)) poll(&ready, 1, kWaitForWriterMs);
    while (true) {
      const ssize_t count = read(fd_, buffer, size);
      if (count >= 0) return count;
      if (errno != EAGAIN && errno != EINTR) throw std::runtime_error(cannot_be_read(errno));
      poll(&ready, 1, -1);
    }
  }

 private:
  int fd_;
  bool first_read_ = true;
};

}  // namespace

bool path_precedes(std::string a, std::string b) {
  std::ranges::replace(a, '/', '\1');
  std::ranges::replace(b, '/', '\1');
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

FileList list_files(std::vector<fs::path> inputs, const std::vector<fs::path>& excluded) {
  // Of two names for one file, the first is kept.
  std::ranges::sort(inputs);
  const fs::path root = common_root(inputs);
  Walker walker(excluded);
  for (const fs::path& input : inputs) {
    if (input == "-") {
      const auto is_stdin = [](const FoundFile& file) { return file.location == "-"; };
      if (std::none_of(walker.files.begin(), walker.files.end(), is_stdin))
        walker.files.push_back({input, "stdin"});
      continue;
    }
    const fs::path path = normal(input).lexically_relative(root);
    walker.visit(input, path == "." ? "" : path.string(), true);
  }
  walker.visit_links();
  if (!std::ranges::is_sorted(walker.files, path_precedes, &FoundFile::path))
    std::ranges::stable_sort(walker.files, path_precedes, &FoundFile::path);
  return {root.filename(), std::move(walker.files)};
}

ByteSource open_file(const fs::path& location) {
  return [file = std::make_shared<Descriptor>(location)](char* buffer, std::size_t size) {
    return file->read_some(buffer, size);
  };
}

}  // namespace tmprof
