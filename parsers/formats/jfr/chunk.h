// One self-contained part of a recording: a header, then events, among them its types and constant pools.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "parsers/formats/jfr/metadata.h"
#include "parsers/model/id_index.h"
#include "parsers/model/limits.h"

namespace tmprof::jfr {

struct ChunkHeader {
  static constexpr std::size_t kSize = 68;
  static constexpr std::string_view kMagic{"FLR\0", 4};

  explicit ChunkHeader(std::string_view bytes);

  std::int64_t start_ms() const { return static_cast<std::int64_t>(start_ns / 1'000'000); }
  std::int64_t end_ms() const { return start_ms() + static_cast<std::int64_t>(duration_ns / 1'000'000); }
  double span_ms(std::uint64_t ticks) const {
    constexpr double kMaxMs = 1e12;
    return std::clamp(static_cast<double>(static_cast<std::int64_t>(ticks)) * ms_per_tick, -kMaxMs, kMaxMs);
  }
  std::int64_t epoch_ms(std::uint64_t ticks) const {
    return start_ms() + static_cast<std::int64_t>(span_ms(ticks - start_ticks));
  }

  unsigned major = 0, minor = 0;
  std::uint64_t size = 0;  // with the header
  std::uint64_t start_ns = 0, duration_ns = 0, start_ticks = 0;
  double ms_per_tick = 0;
  bool compressed_integers = false;
};

class Chunk;

// A value in a chunk, decoded as far as it is asked about. What is absent reads as zero or empty.
class Value {
 public:
  Value() = default;
  Value(const Chunk& chunk, const Field& field, std::string_view bytes);
  Value(const Chunk& chunk, const Type& type, std::string_view bytes)
      : chunk_(&chunk), type_(&type), bytes_(bytes) {}

  explicit operator bool() const { return type_ != nullptr; }
  Value operator[](std::string_view field) const;
  // An integer, or the key of a pooled value.
  std::uint64_t number() const;
  // A string, or the one string in a wrapper such as a symbol or a thread's state.
  std::string text(std::size_t max_bytes = limits::kNameBytes) const;
  // A float.
  double real() const;
  // The bytes from the value's start. A constant's end with it.
  Cursor cursor() const { return Cursor(bytes_); }

 private:
  Value resolved() const;

  const Chunk* chunk_ = nullptr;
  const Type* type_ = nullptr;
  std::string_view bytes_;  // from the value's start to the end of its record
  bool pooled_ = false, array_ = false;
};

// A chunk's constant pools, and those of its events that are few enough to be read by name.
class Chunk {
 public:
  // `types` must outlive the chunk.
  Chunk(const ChunkHeader& header, const Types& types) : header_(header), types_(types) {}
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;

  // Takes whole events, which must outlive the chunk. Constants are only found, and decoded when asked for.
  void add(std::string_view events);

  // Why some constants could not be read; empty if all could.
  const std::string& damage() const { return damage_; }
  const ChunkHeader& header() const { return header_; }
  const Type* type(std::string_view name) const { return find_type(types_, name); }
  bool has_methods() const { return has_methods_; }

  using Handler = std::function<void(Value)>;
  using Handlers = std::vector<std::pair<std::string_view, Handler>>;
  // Gives each event of a type that is named to its handler, in the file's order.
  void read_events(const Handlers& handlers) const;

  Value constant(const Type& type, std::uint64_t key) const;

 private:
  struct Constant {
    const Type* type;
    std::uint64_t key;
    std::string_view bytes;
  };

  void read_pools(Cursor checkpoint);
  std::optional<std::uint32_t> find(const Type& type, std::uint64_t key) const;

  ChunkHeader header_;
  const Types& types_;
  std::vector<std::pair<const Type*, std::string_view>> events_;
  std::string damage_;
  bool has_methods_ = false;
  std::vector<Constant> constants_;
  IdIndex constant_index_;  // by type and key
};

}  // namespace tmprof::jfr
