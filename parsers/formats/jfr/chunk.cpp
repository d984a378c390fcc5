#include "parsers/formats/jfr/chunk.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "parsers/model/hashing.h"
#include "parsers/model/limits.h"

namespace tmprof::jfr {
namespace {

constexpr int kMaxNesting = 8;

}  // namespace

ChunkHeader::ChunkHeader(std::string_view bytes) {
  Cursor cursor(bytes);
  if (cursor.bytes(kMagic.size()) != kMagic) throw Damage("no chunk begins here");
  major = cursor.big_endian(2);
  minor = cursor.big_endian(2);
  size = cursor.big_endian(8);
  cursor.bytes(16);  // where the pools and the metadata are; a cut chunk may still have earlier ones
  start_ns = cursor.big_endian(8);
  duration_ns = cursor.big_endian(8);
  start_ticks = cursor.big_endian(8);
  ms_per_tick = 1000 / static_cast<double>(std::max<std::uint64_t>(cursor.big_endian(8), 1));
  compressed_integers = (cursor.big_endian(4) & 1U) != 0;
}

Value::Value(const Chunk& chunk, const Field& field, std::string_view bytes)
    : chunk_(&chunk), type_(field.type), bytes_(bytes), pooled_(field.pooled), array_(field.array) {}

Value Value::resolved() const {
  if (type_ == nullptr || array_) return {};
  return pooled_ ? chunk_->constant(*type_, Cursor(bytes_).varint()) : *this;
}

Value Value::operator[](std::string_view name) const {
  const Value object = resolved();
  if (!object) return {};
  Cursor cursor(object.bytes_);
  const std::vector<Field>& fields = object.type_->fields;
  const auto wanted = std::ranges::find(fields, name, &Field::name);
  if (wanted == fields.end()) return {};
  for (auto field = fields.begin(); field != wanted; ++field) skip_field(cursor, *field);
  return {*chunk_, *wanted, cursor.rest()};
}

std::uint64_t Value::number() const {
  if (type_ == nullptr || array_) return 0;
  if (pooled_ || type_->encoding == Encoding::Varint) return Cursor(bytes_).varint();
  return type_->encoding == Encoding::Byte ? Cursor(bytes_).byte() : 0;
}

std::string Value::text(std::size_t max_bytes) const {
  Value value = resolved();
  for (int step = 0; value && step < kMaxNesting; ++step) {
    if (value.type_->encoding == Encoding::String) {
      Cursor cursor(value.bytes_);
      const EncodedString string = read_string(cursor);
      if (string.tag != EncodedString::Pooled) return string.decode(max_bytes);
      value = chunk_->constant(*value.type_, string.key);
    } else if (value.type_->fields.size() == 1) {
      value = Value(*chunk_, value.type_->fields.front(), value.bytes_).resolved();
    } else {
      break;
    }
  }
  return {};
}

double Value::real() const {
  if (type_ == nullptr || array_ || pooled_ || type_->encoding != Encoding::Float) return 0;
  const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(Cursor(bytes_).big_endian(4)));
  return std::isfinite(value) ? value : 0;
}

void Chunk::add(std::string_view events) {
  while (!events.empty()) {
    const Event event = take_event(events);
    try {
      if (event.type == kCheckpointEvent) {
        read_pools(event.body);
      } else if (const auto type = types_.find(event.type); type != types_.end()) {
        events_.push_back({&type->second, event.body.rest()});
      }
    } catch (const Damage& damage) {
      if (damage_.empty()) damage_ = damage.what();
    }
  }
}

void Chunk::read_pools(Cursor checkpoint) {
  for (int i = 0; i < 3; ++i) checkpoint.varint();  // start, duration, distance to the previous one
  checkpoint.byte();                                // why it was written
  for (std::uint64_t pools = checkpoint.count(); pools > 0; --pools) {
    const auto type = types_.find(checkpoint.varint());
    if (type == types_.end()) throw Damage("a constant pool is of a type that the metadata lacks");
    has_methods_ = has_methods_ || type->second.name == "jdk.types.Method";
    for (std::uint64_t n = checkpoint.count(); n > 0; --n) {
      const std::uint64_t key = checkpoint.varint();
      const std::string_view bytes = take_value(checkpoint, &type->second);
      if (const auto known = find(type->second, key)) {
        constants_[*known].bytes = bytes;
        continue;
      }
      constants_.push_back({&type->second, key, bytes});
      constant_index_.add(hash_pair(type->first, key), constants_.size() - 1);
      if (constants_.size() > limits::kDistinctNames) throw Damage("it has too many constants");
    }
  }
}

void Chunk::read_events(const Handlers& handlers) const {
  const Type* last = nullptr;
  auto handler = handlers.end();
  for (const auto& [type, body] : events_) {
    if (type != last) handler = std::ranges::find(handlers, type->name, &Handlers::value_type::first);
    last = type;
    if (handler != handlers.end()) handler->second(Value(*this, *type, body));
  }
}

inline std::optional<std::uint32_t> Chunk::find(const Type& type, std::uint64_t key) const {
  return constant_index_.find(hash_pair(type.id, key), [&](std::uint32_t place) {
    return constants_[place].key == key && constants_[place].type == &type;
  });
}

Value Chunk::constant(const Type& type, std::uint64_t key) const {
  const auto found = find(type, key);
  return found ? Value(*this, type, constants_[*found].bytes) : Value();
}

}  // namespace tmprof::jfr
