#include "parsers/pipeline/read_content.h"

#include <algorithm>
#include <optional>

#include "parsers/bytes/utf16.h"
#include "parsers/envelopes/quoted_printable.h"
#include "parsers/envelopes/records.h"
#include "parsers/model/limits.h"
#include "parsers/pipeline/read_text.h"
#include "parsers/pipeline/registry.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

// A report quotes stacks and log lines, which must not come back as evidence.
// JSON, HTML and SVG are signed at their start, Markdown at its end.
bool is_own_output(Input& input) {
  constexpr std::string_view kSignature = "Made by tmprof ";
  constexpr std::size_t kReach = 512, kLongestSummary = 64 * limits::kKiB;
  if (contains(input.peek(kReach), kSignature)) return true;
  if (input.peek(1) != "#" && input.peek(1) != "*") return false;
  const std::string_view text = input.peek(kLongestSummary);
  return text.size() < kLongestSummary &&
         contains(text.substr(text.size() - std::min(text.size(), kReach)), kSignature);
}

bool is_binary(std::string_view head) {
  const auto is_control = [](auto c) { return c < '\t' || (c > '\r' && c < ' ' && c != 0x1b); };
  // A run of zeros counts once: a crash can leave one in a log.
  std::size_t controls = 0;
  for (std::size_t i = count_until(head, is_control); i < head.size(); ++i) {
    const auto byte = static_cast<unsigned char>(head[i]);
    if (is_control(byte) && (byte != 0 || i == 0 || head[i - 1] != '\0')) ++controls;
  }
  return controls * 50 > head.size();
}

std::string_view why_binary_is_skipped(std::string_view head) {
  if (starts(head, "7z\xbc\xaf") || starts(head, "Rar!") || starts(head, "\x04\x22\x4d\x18")) {
    return "7z, rar and lz4 are not read: unpack it first";
  }
  if (starts(head, "JAVA PROFILE")) return "a heap dump, which tmprof does not read";
  if (head.size() > 3 && head[1] == '\0' && head[3] == '\0' && head[0] >= ' ' && head[2] >= ' ') {
    return "binary, or UTF-16 without a byte-order mark";
  }
  return "binary, and of no format that tmprof reads";
}

// logrotate's copytruncate leaves a hole as long as all that the JVM had written.
void skip_leading_zeros(Input& input) {
  while (input.position() < limits::kLeadingZeros && input.peek(1) == std::string_view("\0", 1)) {
    const std::string_view bytes = input.peek(64 * limits::kKiB);
    input.skip(std::min(bytes.find_first_not_of('\0'), bytes.size()));
  }
}

// For text whose lines end in CR alone.
std::optional<ByteSource> line_feed_decoder_for(Input& input) {
  const std::string_view head = input.peek(limits::kHeadBytes);
  if (contains(head, '\n') || !contains(head, '\r') || contains(head, '\0')) return std::nullopt;
  return [&input](char* buffer, std::size_t size) {
    const std::size_t count = input.read(buffer, size);
    std::replace(buffer, buffer + count, '\r', '\n');
    return count;
  };
}

// Calls `read` with the input as `decoder` gives it, or as it is if there is none.
template <class Read>
void read_through(std::optional<ByteSource> decoder, Input& input, FileOutput& out, Read read) {
  if (!decoder) return read(input, out);
  Input decoded(std::move(*decoder));
  read(decoded, out);
  if (!decoded.failure().empty()) out.warn_of_damage(decoded.failure());
}

void read_format(Input& input, FileOutput& out) {
  if (is_own_output(input)) return out.skip("an earlier output of tmprof");
  for (const DocumentParser parse : document_parsers()) {
    if (parse(input, out)) return;
  }
  skip_leading_zeros(input);
  const std::string_view head = input.peek(4 * limits::kKiB);
  // A file that ends up with no source is listed as skipped, with this as the reason.
  if (head.empty() || head.front() == '\0' || is_binary(head)) return out.warn(why_binary_is_skipped(head));
  auto decoder = quoted_printable_decoder_for(input);
  read_through(decoder ? std::move(decoder) : record_lines_of(input), input, out, read_text);
}

void read_utf8(Input& input, FileOutput& out) {
  if (input.peek(3) == "\xEF\xBB\xBF") input.skip(3);
  if (input.at_end() && !input.failure().empty()) return;
  if (input.at_end()) return out.skip("empty");
  read_through(line_feed_decoder_for(input), input, out, read_format);
}

}  // namespace

void read_content(Input& input, FileOutput& out, Worker& worker) {
  out.use(worker);
  read_through(utf16_decoder_for(input), input, out, read_utf8);
}

}  // namespace tmprof
