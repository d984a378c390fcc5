#include "parsers/joining/clues.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "parsers/model/task_name.h"

namespace tmprof::grouping {
namespace {

bool comes_from_jvm(const Source& source) {
  const SourceKind kind = source.kind;
  // The kernel and Kubernetes speak of many processes.
  if (kind == SourceKind::Host) return source.format == "cgroup";
  return kind != SourceKind::Rest && kind != SourceKind::Manifest && kind != SourceKind::Skipped &&
         kind != SourceKind::Metrics;
}

std::vector<std::string_view> parts_of(std::string_view path) {
  std::vector<std::string_view> parts;
  for (std::size_t slash = 0; (slash = path.find_first_of("/\\")) != std::string_view::npos;) {
    parts.push_back(path.substr(0, slash));
    path.remove_prefix(slash + 1);
  }
  parts.push_back(path);
  return parts;
}

// The resource ids that replies and logs mention, found again in paths however they are punctuated there.
class KnownIds {
 public:
  void add(const std::string& id) {
    if (id.find_first_not_of("0123456789") == std::string::npos || !spellings_.insert(id).second) return;
    longest_ = std::max(longest_, std::min(key_words(id).size(), kMaxWords));
    by_key_.try_emplace(key_of(id), id);
  }

  // The longest id within the name, or nothing.
  std::string find_in(std::string_view name) const {
    if (by_key_.empty()) return {};
    const std::vector<std::string> words = key_words(name);
    std::string best;
    for (std::size_t first = 0; first < words.size(); ++first) {
      std::string key;
      for (std::size_t i = first; i < words.size() && i < first + longest_; ++i) {
        key += (i == first ? "" : "-") + words[i];
        const auto found = by_key_.find(key);
        if (found != by_key_.end() && found->second.size() > best.size()) best = found->second;
      }
    }
    return best;
  }

  bool contains(const std::string& id) const { return spellings_.contains(id); }

 private:
  static constexpr std::size_t kMaxWords = 32;
  tsl::robin_map<std::string, std::string> by_key_;
  std::set<std::string> spellings_;
  std::size_t longest_ = 0;
};

void keep_last_of_each(std::vector<std::pair<Attempt, std::uint64_t>>& attempts) {
  std::ranges::reverse(attempts);
  std::ranges::stable_sort(attempts, [](const auto& a, const auto& b) { return a.first < b.first; });
  const auto is_same = [](const auto& a, const auto& b) { return a.first == b.first; };
  attempts.erase(std::unique(attempts.begin(), attempts.end(), is_same), attempts.end());
}

class Surveyor {
 public:
  explicit Surveyor(const Evidence& evidence)
      : evidence_(evidence), threads_(evidence.symbols->thread_count()), clues_at_(evidence.sources.size()) {}

  Survey run() {
    for (std::size_t i = 0; i < evidence_.sources.size(); ++i) {
      if (comes_from_jvm(evidence_.sources[i])) survey_.clues.push_back({.source = static_cast<SourceId>(i)});
    }
    for (Clues& clues : survey_.clues) {
      clues_at_[index_of(clues.source)] = &clues;
      const SourceKind kind = evidence_.source(clues.source).kind;
      if (kind != SourceKind::Profile) clues.kinds = 1U << index_of(kind);
    }
    read_logs();
    read_cluster();
    read_stacks();
    for (Clues& clues : survey_.clues) keep_last_of_each(clues.attempts);
    read_gc_runs();
    read_paths();
    doubt_shared_folders();
    return std::move(survey_);
  }

 private:
  // What a thread's name says, worked out once.
  struct ThreadFacts {
    bool known = false, is_vm_thread = false, is_jobmanager = false;
    std::optional<SubtaskName> subtask;
    const Clues* seen_in = nullptr;
  };

  struct NameFacts {
    Label label;
    std::string id;
  };

  void place(const Attempt& attempt, const std::string& taskmanager, bool logged) {
    if (taskmanager.empty()) return;
    ids_.add(taskmanager);
    const auto [at, added] = survey_.placements.try_emplace(attempt, Placement{taskmanager, logged});
    if (!added && at->second.taskmanager != taskmanager) at->second.taskmanager.clear();
  }

  void read_logs() {
    for (const FlinkLog& log : evidence_.logs) {
      Clues* clues = clues_at_[index_of(log.source)];
      if (clues == nullptr) continue;
      if (log.role != JvmRole::Unknown) clues->print.role = log.role;
      if (!log.resource_id.empty() && log.role != JvmRole::JobManager) {
        clues->stated_id = log.resource_id;
        clues->logged_id = true;
        ids_.add(log.resource_id);
      }
      for (const LogEvent& event : log.events) {
        const Attempt attempt{event.task, event.subtask, event.attempt};
        if (event.kind == LogEventKind::TaskDeployed) place(attempt, event.taskmanager, true);
        if (event.kind == LogEventKind::TaskManagerRegistered) ids_.add(event.taskmanager);
        if (event.kind == LogEventKind::TaskState && log.role == JvmRole::TaskManager)
          clues->attempts.emplace_back(attempt, 0);
      }
    }
  }

  void read_cluster() {
    for (const TaskManagerSnapshot& taskmanager : evidence_.cluster.taskmanagers) ids_.add(taskmanager.id);
    for (const JobSnapshot& job : evidence_.cluster.jobs) {
      for (const VertexSnapshot& vertex : job.vertices) {
        for (const auto& [number, subtask] : vertex.subtasks) {
          place({vertex.name, number, subtask.attempt}, subtask.taskmanager, false);
        }
      }
    }
  }

  void read_thread(Clues& clues, ThreadId id) {
    ThreadFacts& facts = threads_[index_of(id)];
    if (facts.seen_in == &clues) return;
    facts.seen_in = &clues;
    const Thread& thread = evidence_.symbols->thread(id);
    if (!facts.known) {
      const std::string_view name = evidence_.symbols->name(thread.name);
      facts.known = true;
      facts.is_vm_thread = name == "VM Thread";
      facts.is_jobmanager =
          name.starts_with("jobmanager-") || name.find("DispatcherRestEndpoint") != name.npos;
      facts.subtask = parse_subtask_name(name);
    }
    Fingerprint& print = clues.print;
    if (facts.is_vm_thread) print.vm_thread = thread.os_id;
    if (facts.is_jobmanager && print.role == JvmRole::Unknown) print.role = JvmRole::JobManager;
    if (const auto& name = facts.subtask) {
      print.role = JvmRole::TaskManager;  // also where a mini cluster runs both in one JVM
      print.latest_attempt = std::max(print.latest_attempt, name->attempt);
      clues.attempts.emplace_back(Attempt{name->task, name->subtask, name->attempt}, thread.os_id);
    }
  }

  static std::optional<std::int64_t> start_of(const std::optional<Timestamp>& time,
                                              std::optional<double> uptime_s) {
    constexpr double kMaxUptimeS = 1e9;
    if (!time || !uptime_s || !(*uptime_s >= 0 && *uptime_s < kMaxUptimeS)) return std::nullopt;
    return time->ms - std::llround(*uptime_s * 1000);
  }

  void read_stacks() {
    for (const ThreadDump& dump : evidence_.dumps) {
      Clues* clues = clues_at_[index_of(dump.source)];
      if (clues == nullptr) continue;
      for (const ThreadSnapshot& thread : dump.threads) read_thread(*clues, thread.thread);
      if (const auto start = start_of(dump.time, dump.uptime_s)) {
        clues->print.start_ms = start;
        clues->print.start_from_dump = true;
      }
    }
    for (const Profile& profile : evidence_.profiles) {
      Clues* clues = clues_at_[index_of(profile.source)];
      if (clues == nullptr) continue;
      clues->kinds |= 0x100U << index_of(profile.kind);
      for (const ProfileSample& sample : profile.samples) read_thread(*clues, sample.thread);
    }
    for (const TopCapture& top : evidence_.tops) {
      Clues* clues = clues_at_[index_of(top.source)];
      if (clues == nullptr) continue;
      for (const ThreadLoad& load : top.threads) {
        if (evidence_.symbols->name(evidence_.symbols->thread(load.thread).name) == "VM Thread") {
          read_thread(*clues, load.thread);
        }
      }
    }
  }

  void read_gc_runs() {
    for (const GcRun& run : evidence_.gc_runs) {
      for (const SourceId source : run.sources) {
        Clues* clues = clues_at_[index_of(source)];
        if (clues == nullptr) continue;
        clues->print.start_ms = start_of(run.last.wall, run.last.uptime_s);
        if (evidence_.source(source).format != "jfr") clues->print.gc = &run;
      }
    }
  }

  const NameFacts& facts_of(std::string_view name, bool is_folder) {
    auto& cache = is_folder ? folders_ : files_;
    const auto [at, added] = cache.try_emplace(name);
    if (added) at->second = {is_folder ? label_of_folder(name) : label_of_file(name), ids_.find_in(name)};
    return at->second;
  }

  void read_folder(Clues& clues, std::string_view name, bool below_taskmanagers) {
    const NameFacts& facts = facts_of(name, true);
    Place& place = clues.place;
    Label label = facts.label;
    if (!facts.id.empty()) clues.named_id = facts.id;
    // rest/taskmanagers/<id>/thread-dump.json
    const bool is_id = below_taskmanagers && label.kind != LabelKind::None;
    if (is_id && clues.stated_id.empty() && !facts.id.empty()) clues.stated_id = facts.id;
    if (is_id || (!facts.id.empty() && key_of(facts.id) == key_of(name))) {
      label = {LabelKind::Process, std::string(name), key_of(name),
               label.host,         label.number,      JvmRole::TaskManager};
    }
    if (!label.host.empty()) place.host = label.host;
    if (label.kind == LabelKind::None) return;
    if (place.folder.kind == LabelKind::Process && label.kind == LabelKind::Word) return;
    if (!place.folder.text.empty()) place.outer_text += place.folder.text + '/';
    place.scope += label.key + '/';
    place.folder = std::move(label);
  }

  void read_path(Clues& clues, std::string_view path) {
    const std::vector<std::string_view> parts = parts_of(path);
    for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
      read_folder(clues, parts[i], i > 0 && parts[i - 1] == "taskmanagers");
    }
    const NameFacts& facts = facts_of(parts.back(), false);
    Place& place = clues.place;
    place.file = facts.label;
    if (!facts.id.empty()) clues.named_id = facts.id;
    if (place.host.empty()) place.host = place.file.host;
    place.rotated = path.substr(0, path.size() - parts.back().size() + without_rotation(parts.back()).size());
    Fingerprint& print = clues.print;
    if (print.role == JvmRole::Unknown) print.role = place.file.role;
    if (print.role == JvmRole::Unknown) print.role = place.folder.role;
  }

  void read_paths() {
    std::map<std::string_view, std::set<std::string_view>> hints_by_path;
    for (const Source& source : evidence_.sources) {
      if (!source.jvm_hint.empty()) hints_by_path[source.path].insert(source.jvm_hint);
    }
    for (Clues& clues : survey_.clues) {
      const Source& source = evidence_.source(clues.source);
      clues.bundled = !source.jvm_hint.empty() && hints_by_path[source.path].size() > 1;
      if (clues.stated_id.empty() && ids_.contains(source.jvm_hint)) clues.stated_id = source.jvm_hint;
      if (clues.bundled) {
        clues.place.folder = {LabelKind::Process, source.jvm_hint, key_of(source.jvm_hint)};
        clues.place.scope = clues.place.folder.key + '/';
      } else {
        read_path(clues, source.path);
      }
    }
  }

  // taskmanager-42.zip may be a ticket's name. It is no one process if it holds the files of two addresses.
  void doubt_shared_folders() {
    std::map<std::string_view, const Label*> first_labels;
    std::set<std::string_view> shared;
    for (const Clues& clues : survey_.clues) {
      const Place& place = clues.place;
      if (place.folder.kind != LabelKind::Process || place.file.kind <= LabelKind::Word) continue;
      if (place.file.role == JvmRole::JobManager) continue;
      if (are_siblings(*first_labels.try_emplace(place.scope, &place.file).first->second, place.file))
        shared.insert(place.scope);
    }
    for (Clues& clues : survey_.clues) {
      if (shared.contains(clues.place.scope)) clues.place.folder.kind = LabelKind::Word;
    }
  }

  const Evidence& evidence_;
  Survey survey_;
  KnownIds ids_;
  std::vector<ThreadFacts> threads_;  // by ThreadId
  std::vector<Clues*> clues_at_;      // by SourceId
  std::map<std::string_view, NameFacts> folders_, files_;
};

}  // namespace

Survey survey(const Evidence& evidence) { return Surveyor(evidence).run(); }

}  // namespace tmprof::grouping
