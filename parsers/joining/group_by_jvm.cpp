// Sources are joined on the surest grounds first: one file, one process's folder, one resource id, one
// subtask. Then likeness of names joins what the content does not keep apart.
#include "parsers/joining/group_by_jvm.h"

#include <algorithm>
#include <functional>
#include <map>

#include "parsers/joining/clues.h"
#include "parsers/joining/groups.h"
#include "parsers/joining/naming.h"

namespace tmprof {
namespace grouping {
namespace {

using Members = std::vector<std::size_t>;

// Matching by fingerprint compares each with each. Larger sets are left as their names group them.
constexpr std::size_t kMaxMatched = 10'000;
constexpr std::int64_t kSameStartMs = 2'500;  // jstack states whole seconds

// How much speaks for two groups being one JVM; 0 if nothing does.
int likeness(const Group& a, const Group& b) {
  constexpr std::uint64_t kContainerIds = 1'000;  // low ids repeat in every pod
  const bool unnamed = a.label->kind == LabelKind::None || b.label->kind == LabelKind::None;
  const bool alike = unnamed || a.label->key == b.label->key || (!a.host.empty() && a.host == b.host);
  const bool same_id = a.print.vm_thread != 0 && a.print.vm_thread == b.print.vm_thread;
  if (!alike && !same_id) return 0;
  const auto gap = start_gap_ms(a.print, b.print);
  const bool same_start = gap && *gap <= kSameStartMs;
  if (!alike) {
    const bool both_name_a_jvm = a.label->kind > LabelKind::Word && a.label->kind == b.label->kind;
    return !both_name_a_jvm && (gap ? same_start : a.print.vm_thread > kContainerIds) ? 1 : 0;
  }
  const bool same_number = a.number && a.number == b.number && !a.numbers_differ && !b.numbers_differ;
  return 4 * int{same_id} + 2 * int{same_number} + int{same_start};
}

class Grouper {
 public:
  explicit Grouper(const Evidence& evidence)
      : evidence_(evidence), survey_(survey(evidence)), groups_(survey_.clues) {}

  void run() {
    join_all([this](std::size_t i) { return file_key(i); });
    join_process_folders();
    join_all([this](std::size_t i) { return evidence_.source(clues(i).source).jvm_hint; });
    join_all([this](std::size_t i) { return clues(i).stated_id; });
    adopt_named_ids();
    join_by_subtasks();
    adopt_placements();

    for (const Members& set : sets_by([this](std::size_t i) { return name_key(i); })) settle_namesakes(set);
    for (const Members& set : sets_by([this](std::size_t i) { return telling_label(i); }))
      settle_namesakes(set);
    for (const Members& set : sets_by_host()) settle_neighbours(set, Bond::SameName);
    for (const Members& set : sets_by([this](std::size_t i) { return '/' + clues(i).place.scope; })) {
      settle_neighbours(set, Bond::NoName);
    }
    for (const Members& set : sets_by([](std::size_t) { return std::string("all"); })) settle_strays(set);
  }

  void write(Evidence& evidence) { name_jvms(survey_.clues, groups_, evidence); }

 private:
  using KeyOf = std::function<std::string(std::size_t)>;

  const Clues& clues(std::size_t i) const { return survey_.clues[i]; }

  std::string file_key(std::size_t i) const {
    // A restart rotates Flink's log, so that the older file may be of another resource id.
    if (clues(i).bundled) return {};
    const Source& source = evidence_.source(clues(i).source);
    return source.kind == SourceKind::Log ? source.path : clues(i).place.rotated;
  }

  std::string name_key(std::size_t i) const { return clues(i).place.scope + '/' + clues(i).place.file.key; }

  // A label that means the same JVM in whatever folder it stands: monday/tm1.txt, gclogs/tm1.log, tm1/.
  std::string telling_label(std::size_t i) const {
    const Place& place = clues(i).place;
    const bool by_folder = place.folder.kind == LabelKind::Process || place.file.kind == LabelKind::None;
    const Label& label = by_folder ? place.folder : place.file;
    return by_folder && label.kind == LabelKind::Word && label.number == std::nullopt ? std::string()
                                                                                      : label.key;
  }

  // The members that share each non-empty key.
  std::vector<Members> sets_by(const KeyOf& key_for) const {
    std::map<std::string, Members> by_key;
    for (std::size_t i = 0; i < survey_.clues.size(); ++i) {
      if (std::string key = key_for(i); !key.empty()) by_key[std::move(key)].push_back(i);
    }
    std::vector<Members> sets;
    for (auto& [key, members] : by_key) {
      if (members.size() > 1) sets.push_back(std::move(members));
    }
    return sets;
  }

  std::vector<Members> sets_by_host() {
    return sets_by([this](std::size_t i) {
      const Group& group = groups_.of(i);
      // 10.0.3.1:41235-9f2c1a, the resource id of a standalone TaskManager
      const std::size_t colon = group.resource_id.find(':');
      if (!group.host.empty()) return group.host;
      return colon != std::string::npos ? key_of(group.resource_id.substr(0, colon)) : group.label->key;
    });
  }

  Members roots_of(const Members& members) {
    Members roots;
    for (const std::size_t member : members) roots.push_back(groups_.root(member));
    std::ranges::sort(roots);
    roots.erase(std::unique(roots.begin(), roots.end()), roots.end());
    return roots;
  }

  bool is_jobmanager(std::size_t i) { return groups_.of(i).print.role == JvmRole::JobManager; }

  void join_all(const KeyOf& key_for) {
    for (const Members& set : sets_by(key_for)) {
      for (const std::size_t member : set) groups_.join(set.front(), member);
    }
  }

  // A folder named after a process is that process, across restarts, but for a JobManager's file put there.
  void join_process_folders() {
    join_all([this](std::size_t i) {
      const Place& place = clues(i).place;
      if (place.folder.kind != LabelKind::Process) return std::string();
      const JvmRole role = groups_.of(i).print.role;
      const bool stray =
          place.folder.role != JvmRole::Unknown && role != JvmRole::Unknown && role != place.folder.role;
      return stray ? std::string() : place.scope;
    });
  }

  void adopt(std::size_t member, const std::string& id, bool names_it) {
    Group& group = groups_.of(member);
    if (!group.resource_id.empty() || group.print.role == JvmRole::JobManager) return;
    const auto [owner, added] = owners_.try_emplace(id, member);
    if (!added && named_apart(groups_.of(owner->second), group)) return;
    group.resource_id = id;
    group.id_names_it = names_it;
    groups_.join(owner->second, member);
  }

  void adopt_named_ids() {
    for (std::size_t i = 0; i < survey_.clues.size(); ++i) {
      if (!clues(i).stated_id.empty()) owners_.try_emplace(clues(i).stated_id, i);
    }
    for (std::size_t i = 0; i < survey_.clues.size(); ++i) {
      if (!clues(i).named_id.empty()) adopt(i, clues(i).named_id, true);
    }
  }

  // Two jobs may use the same task names, so a shared subtask joins only what nothing else keeps apart.
  bool join_on_subtask(std::size_t a, std::uint64_t a_thread, std::size_t b, std::uint64_t b_thread) {
    if (groups_.root(a) == groups_.root(b)) return true;
    const Group &first = groups_.of(a), &second = groups_.of(b);
    const bool both_have_ids = a_thread != 0 && b_thread != 0;
    if ((both_have_ids && a_thread != b_thread) || named_apart(first, second)) return false;
    const Label &one = *first.label, &other = *second.label;
    const bool named_alike =
        one.kind == LabelKind::None || other.kind == LabelKind::None || one.key == other.key;
    if (!both_have_ids && !named_alike && one.kind == LabelKind::Process &&
        other.kind == LabelKind::Process && first.kinds == second.kinds) {
      return false;
    }
    const bool same_id = !first.resource_id.empty() && first.resource_id == second.resource_id;
    groups_.join(a, b);
    if (!named_alike && !same_id) groups_.of(a).guessed = true;
    return true;
  }

  void join_by_subtasks() {
    constexpr std::size_t kMaxRivals = 16;  // JVMs with a subtask of the very same name
    struct Sighting {
      std::size_t member;
      std::uint64_t thread;
    };
    std::map<Attempt, std::vector<Sighting>> sightings;
    for (std::size_t i = 0; i < survey_.clues.size(); ++i) {
      for (const auto& entry : clues(i).attempts) {
        std::vector<Sighting>& seen = sightings[entry.first];
        const std::uint64_t thread = entry.second;
        const auto match = std::ranges::find_if(seen, [&](const Sighting& other) {
          return join_on_subtask(other.member, other.thread, i, thread);
        });
        if (match != seen.end() && match->thread == 0) match->thread = thread;
        if (match == seen.end() && seen.size() < kMaxRivals) seen.push_back({i, thread});
      }
    }
  }

  // Takes the resource id on which REST or the JobManager's log place most of a group's subtasks.
  void adopt_placements() {
    struct Votes {
      int count = 0;
      bool logged = false;
    };
    std::map<std::size_t, std::map<std::string, Votes>> ballots;
    for (std::size_t i = 0; i < survey_.clues.size(); ++i) {
      for (const auto& [attempt, thread] : clues(i).attempts) {
        const auto found = survey_.placements.find(attempt);
        if (found == survey_.placements.end() || found->second.taskmanager.empty()) continue;
        Votes& votes = ballots[groups_.root(i)][found->second.taskmanager];
        ++votes.count;
        votes.logged = votes.logged || found->second.logged;
      }
    }
    for (const auto& [member, ballot] : ballots) {
      int total = 0;
      for (const auto& [id, votes] : ballot) total += votes.count;
      for (const auto& [id, votes] : ballot) {
        if (2 * votes.count > total) adopt(member, id, votes.logged);
      }
    }
  }

  bool may_join(std::size_t a, std::size_t b, Bond bond) {
    const Group &first = groups_.of(a), &second = groups_.of(b);
    return !seen_apart(first.print, second.print, bond) && !named_apart(first, second);
  }

  // Joins the groups if no two of them contradict each other.
  bool join_if_agreed(const Members& roots, Bond bond,
                      const std::function<bool(const Group&, const Group&)>& rivals) {
    if (roots.size() > kMaxMatched) return false;
    for (std::size_t a = 0; a < roots.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        if (!may_join(roots[a], roots[b], bond) || rivals(groups_.of(roots[a]), groups_.of(roots[b])))
          return false;
      }
    }
    for (const std::size_t root : roots) groups_.join(roots.front(), root);
    return true;
  }

  // The one group most like `member`. Equals that may be one JVM themselves are no reason for doubt.
  std::optional<std::size_t> best_match(std::size_t member, const Members& roots) {
    std::optional<std::size_t> best;
    int best_likeness = 0;
    for (const std::size_t other : roots) {
      if (groups_.root(other) != other || other == groups_.root(member)) continue;
      const int score = likeness(groups_.of(member), groups_.of(other));
      if (score == 0 || score < best_likeness || !may_join(member, other, Bond::NoName)) continue;
      if (score > best_likeness) {
        best = other;
      } else if (best && !may_join(*best, other, Bond::NoName)) {
        best.reset();
      }
      best_likeness = score;
    }
    return best;
  }

  // Among several JVMs, joins each group to its best match, unless that has a rival for it.
  void match_each(const Members& roots) {
    if (roots.size() > kMaxMatched) return;
    for (const std::size_t mover : roots) {
      if (groups_.of(mover).process_folder != nullptr) continue;
      const auto best = best_match(mover, roots);
      const auto choice = best ? best_match(*best, roots) : std::nullopt;
      if (!best || !choice || (*choice != groups_.root(mover) && !may_join(mover, *choice, Bond::NoName)))
        continue;
      groups_.join(*best, mover);
      groups_.of(mover).guessed = true;
    }
  }

  // In a large set the numbers in the names go first, which leaves few to compare each with each.
  void match(const Members& roots) {
    constexpr std::size_t kLarge = 500;
    if (roots.size() > kLarge) {
      std::map<std::uint64_t, Members> by_number;
      for (const std::size_t root : roots) {
        if (const auto number = groups_.of(root).number) by_number[*number].push_back(root);
      }
      for (const auto& [number, set] : by_number) match_each(set);
    }
    match_each(roots_of(roots));
  }

  // Files whose names differ only in kind, time or running number.
  void settle_namesakes(const Members& members) {
    Members roots = roots_of(members);
    if (roots.size() < 2) return;
    const Bond bond = clues(members.front()).place.file.key.empty() ? Bond::NoName : Bond::SameName;
    const auto no_rivals = [](const Group&, const Group&) { return false; };
    if (join_if_agreed(roots, bond, no_rivals)) return;
    const auto others =
        std::stable_partition(roots.begin(), roots.end(), [this](std::size_t i) { return is_jobmanager(i); });
    const Members jobmanagers(roots.begin(), others);
    join_if_agreed(jobmanagers, bond, no_rivals);
    if (join_if_agreed(Members(others, roots.end()), bond, no_rivals)) return;
    match(roots);
    const auto in_same_folder = [&](std::size_t i) {
      return clues(i).place.scope == clues(members.front()).place.scope;
    };
    if (!std::ranges::all_of(members, in_same_folder)) return;
    for (const std::size_t root : roots) {
      Group& group = groups_.of(root);
      if (group.resource_id.empty() && group.process_folder == nullptr && !is_jobmanager(root))
        group.guessed = true;
    }
  }

  // Files of one folder or host under different names. Names that each stand for a file of the same kind mean
  // different JVMs: alpha_gc.log and beta_gc.log.
  void settle_neighbours(const Members& members, Bond bond) {
    Members roots = roots_of(members);
    std::erase_if(roots, [this](std::size_t i) { return is_jobmanager(i); });
    if (roots.size() < 2) return;
    const auto rivals = [bond](const Group& a, const Group& b) {
      if (a.label->kind == LabelKind::None || b.label->kind == LabelKind::None) return false;
      if (bond == Bond::NoName && a.label->kind > LabelKind::Word && a.label->kind == b.label->kind)
        return true;
      return (a.kinds & b.kinds) != 0;
    };
    const bool share_folder = !clues(members.front()).place.scope.empty();
    if (!join_if_agreed(roots, bond, rivals)) {
      match(roots);
    } else if (bond == Bond::NoName && !share_folder) {
      groups_.of(roots.front()).guessed = true;
    }
  }

  // What lies outside the JVMs' folders: it belongs to the only JVM, or to the one that it is most like.
  void settle_strays(const Members& members) {
    Members roots = roots_of(members);
    std::erase_if(roots, [this](std::size_t i) { return is_jobmanager(i); });
    if (roots.size() < 2) return;
    const auto rivals = [](const Group& a, const Group& b) {
      if (a.label->kind == LabelKind::None || b.label->kind == LabelKind::None) return false;
      if (start_gap_ms(a.print, b.print) > kSameStartMs) return true;
      const auto is_kind_of_file = [](const Group& g) {
        return g.label->kind == LabelKind::Word && !g.label->number;
      };
      return (a.kinds & b.kinds) != 0 || (!is_kind_of_file(a) && !is_kind_of_file(b));
    };
    if (join_if_agreed(roots, Bond::NoName, rivals)) {
      groups_.of(roots.front()).guessed = true;
    } else {
      match(roots);
    }
  }

  const Evidence& evidence_;
  const Survey survey_;
  Groups groups_;
  std::map<std::string, std::size_t> owners_;  // a member of each resource id's group
};

}  // namespace
}  // namespace grouping

void group_by_jvm(Evidence& evidence) {
  grouping::Grouper grouper(evidence);
  grouper.run();
  grouper.write(evidence);
}

}  // namespace tmprof
