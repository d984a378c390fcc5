// Writes thread dumps and profiles of made-up TaskManagers, and analyses them as files.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "analyzer/analyze.h"
#include "parsers/read.h"

namespace tmprof::test {

// Innermost first. `F.` stands for `org.apache.flink.`, and an entry that begins with `-` is a lock line.
using Frames = std::vector<std::string>;

inline Frames operator+(Frames inner, const Frames& outer) {
  inner.insert(inner.end(), outer.begin(), outer.end());
  return inner;
}

inline const Frames kPark{"jdk.internal.misc.Unsafe.park", "java.util.concurrent.locks.LockSupport.park"};
inline const Frames kSocketRead{"java.net.SocketInputStream.socketRead0", "java.net.SocketInputStream.read"};
inline const Frames kTaskRoot{"F.streaming.runtime.tasks.mailbox.MailboxProcessor.runMailboxLoop",
                              "F.runtime.taskmanager.Task.run", "java.lang.Thread.run"};
inline const Frames kMap = Frames{"F.streaming.api.operators.StreamMap.processElement"} + kTaskRoot;
inline const Frames kSink = Frames{"F.streaming.api.operators.StreamSink.processElement"} + kTaskRoot;
inline const Frames kMailbox =
    kPark + Frames{"F.streaming.runtime.tasks.mailbox.TaskMailboxImpl.take"} + kTaskRoot;
inline const Frames kCollect{"F.streaming.runtime.tasks.CopyingChainingOutput.collect"};

struct Sighting {
  std::string thread;
  Frames frames;
  std::string state = "RUNNABLE";
  int weight = 100;  // in a profile
  int age_s = 0;     // in a dump, which leaves it out if it is 0
};

class IncidentBuilder {
 public:
  // Adds `count` dumps, two seconds apart, that all show these threads.
  IncidentBuilder& dumps(const std::string& jvm, const std::vector<Sighting>& threads, int count = 6) {
    for (; count > 0; --count, ++dumps_) {
      std::string text = fmt::format(
          "2031-03-04 10:{:02}:{:02}\nFull thread dump OpenJDK 64-Bit Server VM (25.402-b06 mixed mode):\n",
          dumps_ / 30, 2 * dumps_ % 60);
      int id = 0;
      for (const Sighting& seen : threads) {
        ++id;
        text += fmt::format(
            "\n\"{}\" #{} prio=5 {}tid=0x{:x} nid=0x{:x} runnable\n   java.lang.Thread.State: {}\n",
            seen.thread, id, seen.age_s > 0 ? fmt::format("elapsed={}.00s ", seen.age_s) : "", id, id,
            seen.state);
        for (const std::string& frame : seen.frames) {
          text += frame[0] == '-' ? fmt::format("\t{}\n", frame)
                                  : fmt::format("\tat {}(Code.java:7)\n", expand(frame));
        }
      }
      file(fmt::format("{}/jstack-{}.txt", jvm, dumps_), text);
    }
    return *this;
  }

  // A thread with no name gets no thread frame. `kind` is `wall` or `cpu`.
  IncidentBuilder& profile(const std::string& jvm, const std::string& kind,
                           const std::vector<Sighting>& threads) {
    std::string text;
    for (const Sighting& seen : threads) {
      // As in a dump of the same threads: other ids would mean another JVM.
      const auto id = std::ranges::find(threads, seen.thread, &Sighting::thread) - threads.begin() + 1;
      std::string line = seen.thread.empty() ? "" : fmt::format("[{} tid={}];", seen.thread, id);
      for (auto frame = seen.frames.rbegin(); frame != seen.frames.rend(); ++frame)
        line += expand(*frame) + ";";
      line.back() = ' ';
      text += fmt::format("{}{}\n", line, seen.weight);
    }
    return file(fmt::format("{}/{}.collapsed", jvm, kind), text);
  }

  IncidentBuilder& file(std::string path, std::string text) {
    files_.push_back({std::move(path), std::move(text)});
    return *this;
  }

  Diagnosis diagnose(const AnalysisOptions& options = {}) const {
    static const RuleBook rules = RuleBook::built_in();
    return analyze(read_memory(files_), rules, options);
  }

 private:
  static std::string expand(const std::string& frame) {
    return frame.starts_with("F.") ? "org.apache.flink" + frame.substr(1) : frame;
  }

  std::vector<MemoryFile> files_;
  int dumps_ = 0;
};

}  // namespace tmprof::test
