#include "analyzer/stacks/stack_reader.h"

#include <algorithm>
#include <atomic>
#include <span>

#include "analyzer/thresholds.h"

namespace tmprof {
namespace {

constexpr std::size_t kNone = -1;

bool is_io(Cause cause) { return cause == Cause::SyncHttp || cause == Cause::ExternalIo; }

// These work on streams, and so may be caught waiting for the socket or file that feeds them.
bool is_transform(Cause cause) {
  return cause == Cause::Serialization || cause == Cause::Compression || cause == Cause::Crypto ||
         cause == Cause::Regex || cause == Cause::Scripting;
}

bool calls_out(const Rule& rule) { return is_io(rule.cause) || rule.role == RuleRole::Wait; }

// Among the rules for calls to other systems, a deeper one wins only if it says more exactly what is waited
// for.
int exactness(const Rule& rule) {
  switch (rule.role) {
    case RuleRole::Transport:
      return 0;
    case RuleRole::Connector:
      return rule.system.empty() ? 1 : 2;
    case RuleRole::Wait:
      return 4;
    default:
      return 3;
  }
}

// How a stack ends.
struct Tip {
  std::size_t last_java = kNone;
  bool in_io = false;
  bool parked = false;
  bool at_monitor = false;

  bool blocked() const { return in_io || parked || at_monitor; }
};

// One stack being read. Positions count from the outermost frame.
class Attribution {
 public:
  Attribution(const FrameClasses& classes, StackId stack, std::span<const FrameId> frames, Stopped stopped)
      : classes_(classes), frames_(frames) {
    reading_.stack = stack;
    int quantifiers = 0;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      reading_.landmarks.add(at(i).landmarks);
      if (has(i, Landmark::ChainBoundary)) operator_begin_ = i + 1;
      if (has(i, Landmark::Quantifier)) ++quantifiers;
      if (kind(i) == FrameKind::Java) tip_.last_java = i;
    }
    reading_.backtracking = quantifiers >= threshold::kBacktrackingDepth;
    if (tip_.last_java != kNone) read_tip(stopped);
  }

  Reading read() {
    reading_.activity = activity();
    if (reading_.activity == Activity::WorkingCut) {
      if (const std::size_t call = find_call(operator_begin_); call != kNone) reading_.call = at(call).rule;
    }
    if (!reading_.working()) return reading_;
    reading_.blocked = tip_.blocked();
    reading_.in_io = tip_.in_io;
    reading_.phase = phase();
    attribute();
    if (reading_.phase == Phase::Read) excuse_source();
    return reading_;
  }

 private:
  const FrameClass& at(std::size_t i) const { return classes_[frames_[i]]; }
  FrameKind kind(std::size_t i) const { return classes_.symbols().frame(frames_[i]).kind; }
  bool has(std::size_t i, Landmark landmark) const { return at(i).landmarks.has(landmark); }
  bool seen(Landmark landmark) const { return reading_.landmarks.has(landmark); }

  Phase phase() const {
    Landmarks own;
    for (std::size_t i = operator_begin_; i < frames_.size(); ++i) own.add(at(i).landmarks);
    if (own.has(Landmark::Coordinator) && !seen(Landmark::TaskThread)) return Phase::Coordinator;
    if (own.has(Landmark::Close)) return Phase::Close;
    if (own.has(Landmark::Source) || own.has(Landmark::Fetch)) return Phase::Read;
    if (own.has(Landmark::Commit)) return Phase::Commit;
    return own.has(Landmark::Sink) ? Phase::Write : Phase::Record;
  }

  void read_tip(Stopped stopped) {
    Landmarks tip;
    for (std::size_t i = tip_.last_java; i < frames_.size(); ++i) tip.add(at(i).landmarks);
    const bool java_waits = tip.has(Landmark::Park) || tip.has(Landmark::Sleep);
    // A thread that stops for a safepoint waits too, but only because it was running.
    const bool native_waits = tip.has(Landmark::NativeWait) && !tip.has(Landmark::Safepoint);
    // A profiler shows no lock. A futex straight under a Java frame that is not itself a wait is a monitor.
    const std::size_t below = tip_.last_java + 1;
    const bool bare_futex = below < frames_.size() && has(below, Landmark::NativeWait);
    const bool monitor_seen = tip.has(Landmark::MonitorEnter) || (bare_futex && !java_waits);

    tip_.in_io = tip.has(Landmark::Io);
    tip_.at_monitor = stopped == Stopped::AtMonitor || (stopped == Stopped::Unknown && monitor_seen);
    tip_.parked = !tip_.at_monitor && (java_waits || native_waits);
  }

  Activity activity() const {
    if (seen(Landmark::GcStall)) return Activity::GcPause;
    if (seen(Landmark::UnrecordedWait)) return Activity::Waiting;
    if (tip_.last_java == kNone)
      return seen(Landmark::CallersLost) ? Activity::WorkingCut : Activity::Unreadable;
    if (seen(Landmark::OutputBlocked) && tip_.blocked()) return Activity::BlockedOnOutput;
    if (seen(Landmark::MailboxTake) && !seen(Landmark::MailboxYield)) return Activity::Waiting;
    if (tip_.at_monitor && has(tip_.last_java, Landmark::CheckpointLock)) return Activity::CheckpointLock;
    if (kind(0) == FrameKind::Marker && !seen(Landmark::TaskThread)) {
      return tip_.parked ? Activity::Unreadable : Activity::WorkingCut;
    }
    return Activity::Working;
  }

  void attribute() {
    std::size_t owner = kNone;
    std::size_t phase = kNone;
    for (std::size_t i = operator_begin_; i < frames_.size(); ++i) {
      if (at(i).is_blamable()) {
        owner = i;
        if (!reading_.entry_frame) reading_.entry_frame = frames_[i];
      }
      if (phase == kNone && at(i).rule != nullptr && at(i).rule->role == RuleRole::Phase) phase = i;
    }
    std::size_t call = find_call(owner == kNone ? operator_begin_ : owner + 1);
    if (call == kNone && owner != kNone) {
      call = find_library_calling_back(owner);
      if (call != kNone) owner = user_frame_above(call).value_or(owner);
    }

    if (owner != kNone) {
      reading_.user_frame = frames_[owner];
      reading_.unknown_connector = at(owner).unknown_connector;
    }
    note_libraries(call);
    // A snapshot that waits for a pool or a coordinator is no fault of the snapshot.
    if (call != kNone && at(call).rule->role == RuleRole::Wait && !is_io(at(call).rule->cause)) phase = kNone;
    reading_.inner_cause = call != kNone ? at(call).rule->cause : cause_without_rule(owner != kNone);
    reading_.cause = phase != kNone ? at(phase).rule->cause : reading_.inner_cause;
    for (std::size_t i = std::min(phase, call); i < frames_.size(); ++i) {
      const Rule* rule = at(i).rule;
      if (rule != nullptr && counts(i, tip_.blocked()) && rule->cause == reading_.cause &&
          !rule->finding.empty())
        reading_.variant = rule;
    }
    const std::size_t guilty = owner != kNone ? owner : std::min({phase, call, tip_.last_java});
    reading_.guilty_from = reading_.stack;
    for (std::size_t i = frames_.size() - 1; i > guilty; --i) {
      reading_.guilty_from = classes_.symbols().caller(reading_.guilty_from);
    }
  }

  // The call that the owner asked for: the outermost one from `begin` that does not give way to a deeper one.
  std::size_t find_call(std::size_t begin) const {
    // Inside a client's entry point a thread is making a call, even at a moment when it computes.
    bool calling = tip_.blocked();
    for (std::size_t i = begin; i < frames_.size() && !calling; ++i)
      calling = at(i).rule != nullptr && calls_out(*at(i).rule) && !at(i).while_waiting;
    std::size_t found = kNone;
    for (std::size_t i = begin; i < frames_.size(); ++i) {
      const Rule* rule = at(i).rule;
      if (rule == nullptr || rule->role == RuleRole::Phase || !counts(i, calling)) continue;
      if (found == kNone || gives_way(*at(found).rule, *rule)) found = i;
    }
    return found;
  }

  bool counts(std::size_t i, bool calling) const {
    if (!at(i).while_waiting) return true;
    // A pool that opens or tests a connection waits for the other side, and is not exhausted.
    if (at(i).rule->role == RuleRole::Wait) return tip_.blocked() && !tip_.in_io;
    return calls_out(*at(i).rule) ? calling : tip_.blocked();
  }

  bool gives_way(const Rule& outer, const Rule& inner) const {
    if (outer.role == RuleRole::Wrapper) return inner.cause == Cause::Serialization;
    if (calls_out(outer)) return calls_out(inner) && exactness(inner) > exactness(outer);
    if (outer.cause == Cause::Serialization && inner.cause == Cause::Exceptions) return true;
    return is_transform(outer.cause) && calls_out(inner) && tip_.blocked();
  }

  // The libraries through which the thread came to its call, or to the end of its stack.
  void note_libraries(std::size_t call) {
    if (call != kNone) reading_.call = at(call).rule;
    const bool in_wait = call != kNone && reading_.call->role == RuleRole::Wait;
    const Rule*& connector = reading_.connector;
    const Rule*& client = reading_.client;
    for (std::size_t i = operator_begin_; i < frames_.size() && i <= call; ++i) {
      const Rule* rule = at(i).rule;
      if (rule == nullptr || !is_io(rule->cause) || rule->role == RuleRole::Wait) continue;
      if (rule->role == RuleRole::Connector && (connector == nullptr || connector->library == nullptr))
        connector = rule;
      if (in_wait && (client == nullptr || exactness(*rule) > exactness(*client))) client = rule;
    }
  }

  // A getter that a JSON writer calls, or a toString that a logger calls, is part of that library's cost.
  std::size_t find_library_calling_back(std::size_t owner) const {
    if (tip_.blocked()) return kNone;
    for (std::size_t i = operator_begin_; i < owner; ++i) {
      const Rule* rule = at(i).rule;
      if (rule != nullptr && (rule->cause == Cause::Serialization || rule->cause == Cause::Logging)) return i;
    }
    return kNone;
  }

  std::optional<std::size_t> user_frame_above(std::size_t position) const {
    while (position-- > operator_begin_) {
      if (at(position).is_blamable()) return position;
    }
    return std::nullopt;
  }

  Cause cause_without_rule(bool owned) const {
    if (tip_.at_monitor) return Cause::LockContention;
    if (tip_.in_io) return Cause::ExternalIo;
    if (tip_.parked)
      return reading_.unknown_connector && !seen(Landmark::Sleep) ? Cause::ExternalIo : Cause::UserWait;
    // Without debug information at non-safepoints, an inlined user function ends the stack at its caller.
    return owned || has(tip_.last_java, Landmark::FunctionCall) ? Cause::UserCpu : Cause::Capacity;
  }

  void excuse_source() {
    if (reading_.cause == Cause::LockContention && tip_.at_monitor && seen(Landmark::LegacySource)) {
      reading_.activity = Activity::CheckpointLock;
    } else if (reading_.blocked && (reading_.cause == Cause::UserWait || is_io(reading_.cause)) &&
               !asks_for_data()) {
      reading_.activity = Activity::SourceWait;
    }
  }

  // A query has its answer ready, where a poll may wait for data that does not exist yet. A socket or an HTTP
  // client alone does not say which of the two this is.
  bool asks_for_data() const {
    if (reading_.call == nullptr) return false;
    if (reading_.call->role == RuleRole::Wait) return true;
    if (seen(Landmark::Polls) || seen(Landmark::Sleep)) return false;
    return reading_.call->role == RuleRole::Call ||
           (reading_.call->role == RuleRole::Connector && tip_.in_io);
  }

  const FrameClasses& classes_;
  std::span<const FrameId> frames_;
  std::size_t operator_begin_ = 0;  // the first frame after the last chain boundary
  Tip tip_;
  Reading reading_;
};

}  // namespace

std::string_view Reading::system() const {
  for (const Rule* rule : {call, client, variant}) {
    if (rule != nullptr && !rule->system.empty()) return rule->system;
  }
  return {};
}

Stopped stopped_state(const ThreadSnapshot& thread) {
  const bool at_lock = thread.state == ThreadState::Blocked || thread.wait == WaitKind::ClassInit;
  return at_lock ? Stopped::AtMonitor : thread.state == ThreadState::Unknown ? Stopped::Unknown : Stopped::No;
}

StackReader::StackReader(const FrameClasses& classes)
    : classes_(classes),
      known_(static_cast<const Reading**>(
                 std::calloc((index_of(Stopped::No) + 1) * classes.symbols().stack_count(), sizeof(void*))),
             &std::free) {
  if (!known_) throw std::bad_alloc();
}

const Reading& StackReader::read(StackId stack, Stopped stopped) {
  const Symbols& symbols = classes_.symbols();
  const std::atomic_ref known(known_[index_of(stopped) * symbols.stack_count() + index_of(stack)]);
  if (const Reading* reading = known.load(std::memory_order_acquire)) return *reading;
  thread_local std::vector<FrameId> frames;
  symbols.unwind(stack, frames);
  const Reading reading = Attribution(classes_, stack, frames, stopped).read();
  Shard& shard = shards_[index_of(stack) % shards_.size()];
  const std::scoped_lock lock(shard.mutex);
  // Readings are compared by their addresses, so the first to be added stays.
  if (known.load() == nullptr) known.store(&shard.readings.emplace_back(reading), std::memory_order_release);
  return *known.load();
}

std::vector<bool> find_idle_stacks(const FrameClasses& classes) {
  const Symbols& symbols = classes.symbols();
  // What a stack has passed, and how it ends. Bits and a table of frames keep the loop over stacks free of
  // branches.
  constexpr unsigned kOnTask = 1, kExcused = 2, kAsked = 4, kWaits = 8;
  struct Step {
    unsigned clears = 0, sets = 0, sets_unless_asked = 0;
  };
  std::vector<Step> steps(symbols.frame_count());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const FrameClass& frame = classes[static_cast<FrameId>(i)];
    const auto has = [&](Landmark landmark) { return frame.landmarks.has(landmark); };
    Step& step = steps[i];
    if (has(Landmark::ChainBoundary)) step.clears |= kExcused;
    if (frame.owner != FrameOwner::Native) step.clears |= kWaits;
    if (has(Landmark::TaskThread)) step.sets |= kOnTask;
    if (has(Landmark::Source) || has(Landmark::Accept)) step.sets |= kExcused;
    if (has(Landmark::MailboxTake)) step.sets_unless_asked |= kExcused;
    if (has(Landmark::MailboxYield) || has(Landmark::Upload) ||
        (frame.rule != nullptr && frame.owner == FrameOwner::Library)) {
      step.sets |= kAsked;
    }
    if (has(Landmark::Park) || has(Landmark::Sleep) || has(Landmark::Io) || has(Landmark::NativeWait) ||
        has(Landmark::UnrecordedWait))
      step.sets |= kWaits;
  }

  std::vector<std::uint8_t> paths(symbols.stack_count());
  std::vector<bool> idle(paths.size(), true);
  for (std::size_t i = 1; i < paths.size(); ++i) {
    const auto stack = static_cast<StackId>(i);
    const Step& step = steps[index_of(symbols.leaf(stack))];
    const unsigned above = paths[index_of(symbols.caller(stack))];
    const unsigned path =
        (above & ~step.clears) | step.sets | ((above & kAsked) != 0 ? 0 : step.sets_unless_asked);
    paths[i] = path;
    idle[i] = path == kWaits || (path & (kWaits | kExcused)) == (kWaits | kExcused);
  }
  return idle;
}

}  // namespace tmprof
