#include "parsers/formats/dumps/thread_lines.h"

#include <algorithm>
#include <limits>

#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

// A name may hold quotes of its own, so it ends at the first quote that a known field follows.
bool starts_with_field(std::string_view text) {
  if (take(text, "#")) return take_integer(text) && starts(text, " ") && contains(text.substr(0, 64), '=');
  return starts(text, "daemon ") || starts(text, "prio=") || starts(text, "os_prio=") ||
         starts(text, "Id=") || starts(text, "id=") || starts(text, "tid=") || starts(text, "nid=") ||
         starts(text, "cpu=") || starts(text, "- Thread t@") || starts(text, "[Internal] ");
}

// Reads the word that `rest` begins with. Returns false once no more fields can follow.
bool read_field(std::string_view& rest, ThreadHeader& header) {
  if (take(rest, "#")) {
    header.java_id = take_integer(rest).value_or(0);
  } else if (take(rest, "[")) {
    header.os_id = take_integer(rest).value_or(header.os_id);
  } else if (take(rest, "cpu=") || take(rest, "time=")) {
    header.cpu_ms = take_decimal(rest).value_or(-1);
  } else if (take(rest, "elapsed=")) {
    header.elapsed_s = take_decimal(rest).value_or(-1);
  } else if (take(rest, "tid=")) {
    header.address = take_hex(rest).value_or(0);
  } else if (take(rest, "nid=")) {
    header.os_id = (starts(rest, "0x") ? take_hex(rest) : take_integer(rest)).value_or(0);
    header.in_object_wait = starts(rest, " in Object.wait");
    if (starts(rest, " runnable")) header.state = ThreadState::Runnable;
    if (starts(rest, " waiting for monitor entry")) header.state = ThreadState::Blocked;
    return false;
  } else if (take(rest, "Id=") || take(rest, "id=")) {
    header.java_id = take_integer(rest).value_or(0);
    header.style = DumpStyle::ThreadInfo;
  } else if (take(rest, "t@")) {
    header.java_id = take_integer(rest).value_or(0);
    header.style = DumpStyle::VisualVm;
  } else if (take(rest, "cpuUsage=")) {
    header.style = DumpStyle::Arthas;
  } else if (take(rest, "state=") || is_upper(rest.front())) {
    header.state = parse_thread_state(rest);
    if (header.state == ThreadState::Unknown) return true;
    std::string_view lock = after(rest, " on ");
    take(lock, "lock=");
    if (!lock.empty()) header.lock = parse_lock(lock);
    return false;
  }
  return true;
}

// "main" #1 [4012] prio=5 os_prio=0 cpu=12.50ms elapsed=30.11s tid=0x00007f3c nid=4012 runnable  [0x00007f3d]
// "Sink (1/2)#0" daemon prio=5 Id=61 BLOCKED on java.lang.Object@5b7e owned by "Map (1/2)#0" Id=60
// "Sink (1/2)#0" Id=113 cpuUsage=20.17% deltaTime=40ms time=273330ms TIMED_WAITING
// "main" - Thread t@1
[[gnu::flatten]] std::optional<ThreadHeader> parse_quoted_header(std::string_view line) {
  std::size_t quote = line.find('"', 1);
  while (quote != npos && !(starts(line.substr(quote), "\" ") && starts_with_field(line.substr(quote + 2)))) {
    quote = line.find('"', quote + 1);
  }
  if (quote == npos) return std::nullopt;
  ThreadHeader header{.name = line.substr(1, quote - 1)};
  std::string_view rest = line.substr(quote + 2);
  while (!rest.empty() && read_field(rest, header)) {
    rest.remove_prefix(count_until(rest, [](auto c) { return c == ' '; }));
    rest = trim_left(rest);
  }
  return header;
}

// #31 "worker" virtual TIMED_WAITING 2025-03-01T12:00:05.123456Z        (JDK 21 stops after `virtual`)
std::optional<ThreadHeader> parse_dump_to_file_header(std::string_view line) {
  const auto id = take_integer(line);
  if (!id || !take(line, " \"") || !contains(line, '"')) return std::nullopt;
  const std::size_t quote = line.rfind('"');
  std::string_view rest = trim(line.substr(quote + 1));
  take(rest, "virtual");
  rest = trim_left(rest);
  const ThreadState state = parse_thread_state(rest);
  if (!rest.empty() && state == ThreadState::Unknown && !contains(rest, 'Z')) return std::nullopt;
  return ThreadHeader{
      .style = DumpStyle::DumpToFile, .name = line.substr(0, quote), .java_id = *id, .state = state};
}

// Thread 4012: (state = IN_NATIVE)        The state is the VM's: its BLOCKED covers every kind of wait.
std::optional<ThreadHeader> parse_forced_header(std::string_view line) {
  take(line, "t@");
  const auto id = take_integer(line);
  if (!id || !take(line, ": (state = ")) return std::nullopt;
  return ThreadHeader{.style = DumpStyle::Forced,
                      .os_id = *id,
                      .state = starts(line, "IN_") ? ThreadState::Runnable : ThreadState::Unknown};
}

// owned by "Map (1/2)#0" Id=60        owned by "Map (1/2)#0" t@60        owned by main Id=1        owner #60
void read_owner(std::string_view text, LockMention& lock) {
  std::string_view owner = after(text, "owned by ");
  std::string_view id = owner.empty() ? after(text, "owner #") : after(owner, " Id=");
  if (take(owner, "\"") && contains(owner, '"')) {
    lock.owner_name = owner.substr(0, owner.rfind('"'));
    id = owner.substr(lock.owner_name.size() + 1);
    if (!take(id, " Id=") && !take(id, " id=")) take(id, " t@");
  }
  lock.owner_java_id = take_integer(id).value_or(0);
}

}  // namespace

std::string_view format_name(DumpStyle style) {
  switch (style) {
    case DumpStyle::Jstack:
      return "jstack";
    case DumpStyle::ThreadInfo:
      return "threadmxbean";
    case DumpStyle::VisualVm:
      return "visualvm";
    case DumpStyle::Arthas:
      return "arthas";
    case DumpStyle::Forced:
      return "jstack_forced";
    case DumpStyle::DumpToFile:
      return "jcmd_text";
  }
  return {};
}

std::optional<ThreadHeader> parse_thread_header(std::string_view line) {
  if (starts(line, "\"")) return parse_quoted_header(line);
  if (take(line, "#")) return parse_dump_to_file_header(line);
  if (take(line, "Thread ")) return parse_forced_header(line);
  return std::nullopt;
}

ThreadState parse_thread_state(std::string_view text) {
  if (starts(text, "RUNNABLE")) return ThreadState::Runnable;
  if (starts(text, "WAITING")) return ThreadState::Waiting;
  if (starts(text, "TIMED_WAITING")) return ThreadState::TimedWaiting;
  if (starts(text, "BLOCKED")) return ThreadState::Blocked;
  return ThreadState::Unknown;
}

// <0x00000000e1a2b3c8> (a java.lang.Object)
// <5b7e9c8d> (a java.lang.Object) owned by "Map (1/2)#0" t@17
// java.lang.Object@5b7e9c8d owned by "Map (1/2)#0" Id=60
// <java.util.concurrent.locks.ReentrantLock$NonfairSync@5b7e9c8d>, owner #60
LockMention parse_lock(std::string_view text) {
  LockMention lock;
  text = trim_left(text);
  take(text, "<");
  std::string_view rest = text;
  if (const auto id = take_hex(rest); id && take(rest, ">")) {
    lock.id = *id;
    take(rest, ",");
    if (take(rest, " (a ")) lock.type = before(rest, ')');
    text = rest.substr(lock.type.size());
  } else if (const std::size_t at = before(text, ' ').find('@'); at != npos) {
    lock.type = text.substr(0, at);
    text.remove_prefix(at + 1);
    lock.id = take_hex(text).value_or(0);
  } else {
    return {};
  }
  if (text.size() > 1) read_owner(text, lock);
  return lock;
}

std::string_view frame_after_at(std::string_view line) {
  line = trim_left(line);
  if (!take(line, "at ")) return {};
  // Prose begins with `at` too: `at 14:05 the lag rose (again)`.
  const std::string_view word = before(line, ' ');
  const bool is_frame =
      !starts_with_digit(word) && contains(word, '.') && (ends(line, ")") || contains(word, '('));
  return is_frame ? line : std::string_view{};
}

bool is_bare_frame(std::string_view text) {
  if (!ends(text, ")") || starts_with_digit(text)) return false;
  const std::string_view function = before(text, '('), place = after(text, "(");
  return contains(function, '.') && !contains(function, ' ') &&
         (contains(place, ".java") || contains(place, ".scala") || contains(place, ".kt") ||
          contains(place, "Native Method") || contains(place, "Unknown Source"));
}

// java.lang.Object.wait(long) @bci=0, line=502 (Interpreted frame)
std::optional<FrameId> parse_debugger_frame(std::string_view text, SymbolWriter& symbols) {
  if (!contains(text, " @bci=")) return std::nullopt;
  std::string_view number = after(text, ", line=");
  const std::uint64_t line =
      std::min<std::uint64_t>(take_integer(number).value_or(0), std::numeric_limits<std::uint32_t>::max());
  return symbols.frame(FrameKind::Java, before(text, '('), {}, line);
}

}  // namespace tmprof
