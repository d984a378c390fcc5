#include "parsers/read.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "parsers/bytes/walk.h"
#include "parsers/formats/gc/join_runs.h"
#include "parsers/formats/profiles/sample_kind.h"
#include "parsers/formats/profiles/totals.h"
#include "parsers/joining/duplicates.h"
#include "parsers/joining/join_series.h"
#include "parsers/model/utf8.h"
#include "parsers/pipeline/registry.h"
#include "parsers/pipeline/unwrap.h"

namespace tmprof {
namespace {

struct File {
  std::string path;
  std::uint64_t size = 0;
  std::function<ByteSource()> open;
  std::optional<std::int64_t> modified_ms;
};

class Progress {
 public:
  Progress(const std::vector<File>& files, const ReadOptions& options) : report_(options.on_progress) {
    for (const File& file : files) total_ += file.size;
  }

  ByteSource watch(ByteSource source) {
    if (!report_) return source;
    return [this, source = std::move(source)](char* buffer, std::size_t size) {
      const std::size_t count = source(buffer, size);
      done_ += count;
      // A reader never waits for another's report.
      if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
        const std::uint64_t done = done_;
        report_(done, done <= total_ ? total_ : 0);
      }
      return count;
    };
  }

 private:
  const std::function<void(std::uint64_t, std::uint64_t)>& report_;
  std::uint64_t total_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::mutex mutex_;
};

// Moves what each file holds into the evidence, as soon as it and all files before it are read.
class Gatherer {
 public:
  using Outputs = std::deque<FileOutput>;

  explicit Gatherer(Evidence& evidence) : evidence_(evidence) {}

  // The file is read when the last worker lets go of its outputs.
  std::shared_ptr<Outputs> begin(std::size_t index, const File& file) {
    std::shared_ptr<Outputs> outputs(
        new Outputs, [this, index](Outputs* read) { end(index, std::unique_ptr<Outputs>(read)); });
    outputs->emplace_back(file.path, file.modified_ms);
    return outputs;
  }

  void finish() {
    if (error_) std::rethrow_exception(error_);
    for (const auto& join : std::exchange(joins_, {})) join();
  }

 private:
  void end(std::size_t index, std::unique_ptr<Outputs> outputs) {
    const std::lock_guard lock(mutex_);
    try {
      waiting_.emplace(index, std::move(outputs));
      for (; waiting_.contains(next_); ++next_) gather(*waiting_.extract(next_).mapped());
    } catch (const std::bad_alloc&) {
      error_ = std::current_exception();
    }
  }

  // The order of an archive's members must not show in the report.
  void gather(Outputs& outputs) {
    std::vector<FileOutput*> sorted;
    for (FileOutput& out : outputs) sorted.push_back(&out);
    std::ranges::stable_sort(sorted, path_precedes, &FileOutput::path);
    for (FileOutput* out : sorted) {
      FileOutput(std::move(*out)).move_into(evidence_, joins_);
      compactor_.after_file(evidence_);
    }
  }

  Evidence& evidence_;
  std::mutex mutex_;
  std::map<std::size_t, std::unique_ptr<Outputs>> waiting_;
  std::size_t next_ = 0;
  SeriesCompactor compactor_;
  std::vector<std::function<void()>> joins_;
  std::exception_ptr error_;
};

Evidence read_files(const std::vector<File>& files, std::string_view root_name, const ReadOptions& options) {
  Evidence evidence;
  evidence.root_name = valid_utf8(root_name);
  Progress progress(files, options);
  Gatherer gatherer(evidence);
  BombGuard guard;
  const auto read_file = [&](std::size_t index, Worker& worker) {
    const File& file = files[index];
    unwrap_and_read([&] { return progress.watch(file.open()); }, guard, gatherer.begin(index, file), worker);
  };
  Crew(options.threads, *evidence.symbols).run(files.size(), read_file, options.meanwhile);
  gatherer.finish();

  drop_copied_files(evidence);
  turn_totals_into_samples(evidence);
  guess_sample_kinds(evidence);
  finish_evidence(evidence);
  drop_repeats_within_jvms(evidence);
  join_gc_runs(evidence);
  join_series(evidence);
  return evidence;
}

}  // namespace

Evidence read_inputs(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options) {
  const FileList list = list_files(inputs, options.excluded);
  std::vector<File> files;
  files.reserve(list.files.size());
  for (const FoundFile& found : list.files) {
    files.push_back({found.path, found.size,
                     [&found] {
                       if (!found.problem.empty()) throw std::runtime_error(found.problem);
                       return open_file(found.location);
                     },
                     found.modified_ms});
  }
  return read_files(files, list.root_name, options);
}

Evidence read_memory(const std::vector<MemoryFile>& files, const ReadOptions& options) {
  std::vector<File> sources;
  sources.reserve(files.size());
  for (const MemoryFile& file : files) {
    sources.push_back({file.path, file.bytes.size(), [&file] { return memory_source(file.bytes); }});
  }
  return read_files(sources, {}, options);
}

}  // namespace tmprof
