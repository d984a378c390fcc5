#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace tmprof {

// Replaces hosts, addresses and paths with numbered stand-ins: host-1, address-2, path-3. The same name
// always gets the same one. They are numbers and not hashes, since an address's hash is easy to reverse.
class Redactor {
 public:
  // Teaches it a name that no pattern would find, such as a JVM's or an input's. `kind` starts the stand-in.
  void learn(const std::string& name, std::string_view kind);
  // Learns the hosts that `text` gives away by their setting, so that they are known where they stand bare.
  void learn_hosts(std::string_view text);

  // For text that may hold anything.
  std::string redact(std::string_view text);
  // For a frame, whose dots are not a host's: only the folders of a native library go.
  std::string redact_frame(std::string_view frame);

 private:
  const std::string& stand_in(std::string_view name, std::string_view kind);
  std::string_view learnt_name_at(std::string_view text, std::size_t start) const;

  std::map<std::string, std::string, std::less<>> stand_ins_;
  std::map<std::string, std::size_t, std::less<>> counts_;  // by kind
  std::set<std::size_t, std::greater<>> learnt_lengths_;
};

}  // namespace tmprof
