#include "parsers/formats/profiles/sample_kind.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <bit>

#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

// What a frame near the top of a stack tells, as bits.
enum Sign : std::uint8_t {
  kClassified = 1U << 0U,
  kWaits = 1U << 1U,
  kClass = 1U << 2U,
  kArray = 1U << 3U,
  // The places where a JVM's housekeeping threads sleep all day. Only a wall clock finds them there.
  kReferenceHandler = 1U << 4U,
  kReferenceQueue = 1U << 5U,
  kSignalDispatcher = 1U << 6U,
  kServiceThread = 1U << 7U,
};
constexpr unsigned kDormant = kReferenceHandler | kReferenceQueue | kSignalDispatcher | kServiceThread;

struct Mark {
  std::string_view part;  // of a function's name; four bytes or more
  Sign sign = kWaits;
};

constexpr auto kMarks = std::to_array<Mark>({
    {"Unsafe.park"},
    {"Object.wait"},
    {"Thread.sleep"},
    {"EPoll.wait"},
    {"epollWait"},
    {"epoll_wait"},
    {"epoll_pwait"},
    {"socketRead0"},
    {"socketAccept"},
    {"Net.poll"},
    {"Net.accept"},
    {"KQueue.poll"},
    {"pthread_cond_w"},
    {"pthread_cond_t"},
    {"futex_abstimed"},
    {"::park"},
    {"Monitor::wait"},
    {"Semaphore::wait"},
    {"sem_wait"},
    {"nanosleep"},
    {"psynch_cvwait"},
    {"[GC_active]"},
    {"ReferencePendingList", kReferenceHandler},
    {"tryHandlePending", kReferenceHandler},
    {"ReferenceQueue.remove", kReferenceQueue},
    {"signal_thread_entry", kSignalDispatcher},
    {"service_thread_entry", kServiceThread},
});

// Of the first four bytes.
constexpr std::size_t kOpenings = 4096;
constexpr std::size_t opening_of(const char* text) {
  const std::uint32_t bytes = std::bit_cast<std::uint32_t>(std::array{text[0], text[1], text[2], text[3]});
  return bytes * 0x9E3779B1U / (UINT32_MAX / kOpenings + 1);
}

// One pass over the name serves all marks.
unsigned marks_in(std::string_view function) {
  static constexpr auto kOpensMark = [] {
    std::array<bool, kOpenings> opens{};
    for (const Mark& mark : kMarks) opens.at(opening_of(mark.part.data())) = true;
    return opens;
  }();
  unsigned signs = 0;
  for (; function.size() >= 4; function.remove_prefix(1)) {
    if (!kOpensMark[opening_of(function.data())]) continue;
    for (const Mark& mark : kMarks) signs |= starts(function, mark.part) ? mark.sign : 0;
  }
  return signs;
}

unsigned signs_of(std::string_view function, FrameKind kind) {
  unsigned signs = kClassified | marks_in(function);
  const std::string_view last_part = function.substr(function.rfind('.') + 1);
  if (ends(function, "[]") && !contains(function, ' ')) signs |= kClass | kArray;
  if (kind == FrameKind::Java && !last_part.empty() && is_upper(last_part.front())) signs |= kClass;
  return signs;
}

struct Tally {
  std::uint64_t total = 0, waiting = 0;
};

struct ProfileShape {
  Tally all;
  tsl::robin_map<ThreadId, Tally> threads;
  std::uint64_t ends_in_class = 0, dormant = 0, in_kernel = 0;
  unsigned dormant_places = 0;
  bool has_arrays = false;
};

class ShapeReader {
 public:
  explicit ShapeReader(const Symbols& symbols) : symbols_(symbols), signs_(symbols.frame_count()) {}

  ProfileShape read(const Profile& profile) {
    // A wall clock heaps samples on the stacks that wait, so the rarest need not be looked into.
    constexpr std::uint64_t kRarest = 20'000;
    std::uint64_t total = 0;
    for (const ProfileSample& sample : profile.samples) total += sample.weight;
    ProfileShape shape;
    for (const ProfileSample& sample : profile.samples) {
      if (constexpr int kAhead = 16; &profile.samples.back() - &sample >= kAhead)
        symbols_.prefetch((&sample)[kAhead].stack);
      if (sample.stack == StackId::Empty) continue;
      const unsigned leaf = signs(symbols_.leaf(sample.stack));
      const unsigned top = sample.weight > total / kRarest ? signs_near_top(sample.stack) : leaf;
      const std::uint64_t waiting = (top & kWaits) != 0 ? sample.weight : 0;
      for (Tally* tally : {&shape.all, &shape.threads[sample.thread]}) {
        tally->total += sample.weight;
        tally->waiting += waiting;
      }
      if ((leaf & kClass) != 0) shape.ends_in_class += sample.weight;
      if (symbols_.frame(symbols_.leaf(sample.stack)).kind == FrameKind::Kernel)
        shape.in_kernel += sample.weight;
      if ((top & kDormant) != 0) shape.dormant += sample.weight;
      shape.dormant_places |= top & kDormant;
      shape.has_arrays = shape.has_arrays || (leaf & kArray) != 0;
    }
    return shape;
  }

 private:
  unsigned signs(FrameId id) {
    std::uint8_t& known = signs_[index_of(id)];
    if (known == 0) known = signs_of(symbols_.name(symbols_.frame(id).function), symbols_.frame(id).kind);
    return known;
  }

  // The native frames on top, and the few Java frames that called them.
  unsigned signs_near_top(StackId stack) {
    constexpr int kJavaFrames = 4, kFrames = 24;
    unsigned all = 0;
    for (int java = 0, frames = 0; stack != StackId::Empty && java < kJavaFrames && frames < kFrames;
         ++frames) {
      all |= signs(symbols_.leaf(stack));
      if (symbols_.frame(symbols_.leaf(stack)).kind == FrameKind::Java) ++java;
      stack = symbols_.caller(stack);
    }
    return all;
  }

  const Symbols& symbols_;
  std::vector<std::uint8_t> signs_;
};

// A wall clock samples every thread equally often, so threads that only wait have the largest total there is.
// On the CPU, waking up costs each thread its own small amount.
bool has_waiting_threads_with_equal_totals(const ProfileShape& shape) {
  std::vector<std::uint64_t> totals;
  for (const auto& [thread, tally] : shape.threads) totals.push_back(tally.total);
  std::sort(totals.begin(), totals.end());
  const std::uint64_t usual = totals[totals.size() * 3 / 4], slack = usual / 20 + (usual >= 10 ? 1 : 0);
  if (totals.back() > usual + usual / 2 + 1) return false;
  const auto equal = std::count_if(shape.threads.begin(), shape.threads.end(), [&](const auto& entry) {
    const Tally& tally = entry.second;
    return tally.total + slack >= usual && tally.total <= usual + slack &&
           tally.waiting * 10 >= tally.total * 9;
  });
  // With a handful of samples, totals are equal by chance.
  return equal >= (usual >= 50 ? 2 : usual >= 10 ? 4 : 20);
}

SampleKind guess(const ProfileShape& shape, std::string_view name) {
  const auto share = [&](std::uint64_t part) { return static_cast<double>(part) / shape.all.total; };
  if (shape.all.total == 0) return SampleKind::Cpu;
  // These two end each stack with the class that was allocated or locked. Arrays are never locked.
  if (share(shape.ends_in_class) > 0.9) {
    return shape.has_arrays || contains(name, "alloc") ? SampleKind::Allocation : SampleKind::Lock;
  }
  if (has_waiting_threads_with_equal_totals(shape)) return SampleKind::Wall;
  // Even among a thousand threads, the dormant ones have more than one sample in a thousand.
  if (std::popcount(shape.dormant_places) >= 2 && share(shape.dormant) > 0.001 &&
      share(shape.all.waiting) > 0.3) {
    return SampleKind::Wall;
  }
  // The wall clock's signal never stops in the kernel.
  if (share(shape.in_kernel) > 0.01) return SampleKind::Cpu;
  if (contains(name, "wall") != contains(name, "cpu"))
    return contains(name, "wall") ? SampleKind::Wall : SampleKind::Cpu;
  return share(shape.all.waiting) > 0.75 && shape.all.total >= 100 ? SampleKind::Wall : SampleKind::Cpu;
}

std::string lower_case_name(std::string_view path) { return lower_case(path.substr(path.rfind('/') + 1)); }

}  // namespace

void guess_sample_kinds(Evidence& evidence) {
  ShapeReader shapes(*evidence.symbols);
  for (Profile& profile : evidence.profiles) {
    if (!profile.kind_guessed) continue;
    profile.kind = guess(shapes.read(profile), lower_case_name(evidence.source(profile.source).path));
  }
}

}  // namespace tmprof
