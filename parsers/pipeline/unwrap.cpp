#include "parsers/pipeline/unwrap.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "parsers/bytes/archive.h"
#include "parsers/bytes/decompress.h"
#include "parsers/model/limits.h"
#include "parsers/pipeline/read_content.h"

namespace tmprof {
namespace {

// Runs `read`, and turns whatever stops it into a warning on `out`.
template <class Read>
void guarded(FileOutput& out, Read read) {
  try {
    read();
  } catch (const std::bad_alloc&) {
    out.warn("there is not enough memory to read it");
  } catch (const std::exception& error) {
    out.warn_of_damage(error.what());
  }
}

class Unwrapper {
 public:
  Unwrapper(const Input& file, BombGuard& guard, std::shared_ptr<std::deque<FileOutput>> outputs,
            Worker& worker)
      : budget_(file, guard), outputs_(std::move(outputs)), worker_(worker) {}

  void read(Input& input, FileOutput& out, int depth) {
    guarded(out, [&] { read_layer(input, out, depth); });
    if (!input.failure().empty()) out.warn_of_damage(input.failure());
  }

 private:
  void read_layer(Input& input, FileOutput& out, int depth) {
    auto decompressor = decompressor_for(input);
    if (!decompressor && !is_archive(input)) return read_content(input, out, worker_);
    if (depth == limits::kNesting) {
      throw LimitError(
          fmt::format("archives and compressions are nested more than {} deep", limits::kNesting));
    }
    if (decompressor) {
      Input unpacked(budget_.watch(std::move(*decompressor), depth));
      read(unpacked, out, depth + 1);
    } else if (out.path().ends_with(".jar")) {
      out.skip("a Java library");
    } else {
      read_archive(input, out, depth);
    }
  }

  void read_archive(Input& input, FileOutput& out, int depth) {
    const std::size_t outputs_before = outputs_->size();
    ArchiveReader archive(input);
    while (const auto member = archive.next()) {
      if (outputs_->size() > limits::kArchiveMembers) {
        throw LimitError(
            fmt::format("it holds more than {} files; the rest are not read", limits::kArchiveMembers));
      }
      budget_.count_member(depth);
      out.mark_as_archive();
      FileOutput& member_out = outputs_->emplace_back(out.path() + '/' + member->path, member->modified_ms);
      if (member->encrypted) {
        member_out.warn("it is encrypted: unpack the archive first");
        continue;
      }
      Input content(budget_.watch(archive.content(), depth));
      const int bombs_before = budget_.bombs();
      read_member(content, member_out, depth + 1);
      if (budget_.is_spent()) throw LimitError("it holds decompression bombs; the rest is not read");
      // libarchive can pass a member of unknown size only by unpacking it, out of the budget's sight.
      if (member->size || depth == 0) continue;
      content.skip(UINT64_MAX);
      if (budget_.bombs() > bombs_before)
        throw LimitError("it holds a decompression bomb; the rest is not read");
    }
    if (outputs_->size() == outputs_before) out.skip("an archive with no files");
    // A compression's checksum comes after the archive's last member.
    input.skip(limits::kMiB);
  }

  // A small plain member goes to another worker, while this one unpacks the next.
  void read_member(Input& content, FileOutput& out, int depth) {
    constexpr std::size_t kSmall = 2 * limits::kMiB;
    if (worker_.crew.size() == 1 || decompressor_for(content) || is_archive(content) ||
        content.peek(kSmall).size() == kSmall || !content.failure().empty()) {
      return read(content, out, depth);
    }
    // All its bytes are at hand, so it no longer needs the archive.
    const auto whole = std::make_shared<Input>(std::exchange(content, Input(memory_source({}))));
    const Crew::Task task = [&out, shared = outputs_, whole](Worker& reader) {
      guarded(out, [&] { read_content(*whole, out, reader); });
    };
    if (!worker_.crew.offer(task)) task(worker_);
  }

  ExpansionBudget budget_;
  std::shared_ptr<std::deque<FileOutput>> outputs_;
  Worker& worker_;
};

}  // namespace

void unwrap_and_read(const std::function<ByteSource()>& open, BombGuard& guard,
                     const std::shared_ptr<std::deque<FileOutput>>& outputs, Worker& worker) {
  FileOutput& out = outputs->front();
  guarded(out, [&] {
    Input file(open());
    Unwrapper(file, guard, outputs, worker).read(file, out, 0);
  });
}

}  // namespace tmprof
