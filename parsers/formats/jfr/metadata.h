// A chunk describes its own types, so that one reader serves every JDK and async-profiler.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "parsers/formats/jfr/cursor.h"

namespace tmprof::jfr {

enum class Encoding : std::uint8_t { Varint, Byte, Float, Double, String, Fields };

struct Type;

struct Field {
  std::string name;
  std::uint64_t type_id = 0;
  const Type* type = nullptr;  // null if the chunk does not define it
  bool pooled = false;         // the value is a key into its type's constant pool
  bool array = false;

  bool is_varint() const;
};

struct Type {
  std::uint64_t id = 0;
  std::string name;
  Encoding encoding = Encoding::Fields;
  std::vector<Field> fields;
  bool only_varints = false;  // it has fields, and each is one number
};

inline bool Field::is_varint() const {
  return !array && (pooled || (type != nullptr && type->encoding == Encoding::Varint));
}

// By id. Fields point into it, so it may be moved but not copied.
using Types = std::map<std::uint64_t, Type>;

// `event` stands after the metadata event's size, type, start, duration and id.
Types read_metadata(Cursor event);

const Type* find_type(const Types& types, std::string_view name);

void skip_value(Cursor& cursor, const Type* type, int depth = 0);
[[gnu::noinline]] void skip_field(Cursor& cursor, const Field& field, int depth = 0);

// Skips a value and returns its bytes.
inline std::string_view take_value(Cursor& cursor, const Type* type) {
  const std::string_view from = cursor.rest();
  skip_value(cursor, type);
  return from.substr(0, from.size() - cursor.rest().size());
}

struct EncodedString {
  enum Tag : std::uint8_t { Null, Empty, Pooled, Utf8, Utf16, Latin1 };

  Tag tag = Null;
  std::uint64_t key = 0;
  std::string_view bytes;

  // Empty for a pooled string, which only the chunk can look up.
  std::string decode(std::size_t max_bytes) const;
};

EncodedString read_string(Cursor& cursor);

}  // namespace tmprof::jfr
