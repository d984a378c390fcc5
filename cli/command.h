// A command as plain data. command_line.cpp alone turns these into a parser, so CLI11 is compiled once.
// To add one: write a function that returns a Command, and list it in main.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tmprof {

enum class ExitCode : std::uint8_t { Done = 0, Failed = 1, Usage = 2, FailOn = 3 };

// Ends the program with ExitCode::Usage. Any other exception ends it with ExitCode::Failed.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string names;       // "-o,--output"; without a dash, a positional argument: "INPUT"
  std::string value_name;  // "DIR"; empty for a flag and for a positional argument
  std::string help;
  // Called once for each value, or with an empty one for a flag. May throw UsageError.
  std::function<void(const std::string&)> take;
  bool repeatable = false;
  bool required = false;
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;  // printed below the options
  std::vector<Option> options;
  std::function<ExitCode()> run;  // must own, by shared_ptr, what the options write to
};

// Common values of Option::take.
template <class Text>
auto store(Text& target) {
  return [&target](const std::string& value) { target = value; };
}
template <class List>
auto append_to(List& target) {
  return [&target](const std::string& value) { target.emplace_back(value); };
}
inline auto set_flag(bool& target) {
  return [&target](const std::string&) { target = true; };
}

// These throw UsageError with a message that says what would do.
std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);
std::string parse_choice(std::string_view text, const std::vector<std::string>& choices);

// The choice that `typed` is probably a slip for, or nothing.
std::string closest_match(std::string_view typed, const std::vector<std::string>& choices);

// Parses the arguments, runs the command and reports its errors.
ExitCode run_command_line(const std::vector<Command>& commands, int argc, const char* const* argv);

}  // namespace tmprof
