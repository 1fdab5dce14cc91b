#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "syntax/hdf5.h"

namespace dsvalidate::hdf5 {
namespace {

std::size_t shift_of(const Field& field, std::size_t byte) {
  return 8 * (field.big_endian ? field.size - 1 - byte : byte);
}

std::uint64_t load(const char* element, const Field& field) {
  std::uint64_t bits = 0;
  if (std::endian::native == std::endian::little && !field.big_endian && field.size == sizeof bits) {
    std::memcpy(&bits, element, sizeof bits);
    return bits;
  }
  for (std::size_t i = 0; i < field.size; ++i) {
    bits |= std::uint64_t{static_cast<unsigned char>(element[i])} << shift_of(field, i);
  }
  return bits;
}

std::uint64_t bits_of(double value, const Field& field) {
  if (field.kind != Field::Kind::real) return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
  if (field.size == sizeof(float)) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return std::bit_cast<std::uint64_t>(value);
}

}  // namespace

double Array::number(std::size_t row, std::size_t field, std::size_t position) const {
  const Field& type = fields[field];
  const std::uint64_t bits = load(&bytes[row * stride + type.offset + position * type.size], type);
  if (type.kind == Field::Kind::real) {
    if (type.size == sizeof(float)) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return std::bit_cast<double>(bits);
  }
  if (type.kind == Field::Kind::unsigned_integer) return static_cast<double>(bits);
  const std::size_t unused = 64 - 8 * type.size;
  return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

std::string Array::text(std::size_t row, std::size_t field) const {
  const Field& type = fields[field];
  if (!type.is_text()) return fmt::format("{}", number(row, field));
  const std::string_view padded(&bytes[row * stride + type.offset], type.size);
  return std::string(padded.substr(0, padded.find('\0')));
}

bool Array::holds(std::size_t field, double value) const {
  const Field& type = fields[field];
  if (type.kind == Field::Kind::real) return true;
  const double limit = std::ldexp(1.0, static_cast<int>(8 * type.size) - 1);
  return value == std::floor(value) && value < limit &&
         value >= (type.kind == Field::Kind::integer ? -limit : 0);
}

void Array::set_number(std::size_t row, std::size_t field, std::size_t position, double value) {
  const Field& type = fields[field];
  char* element = &bytes[row * stride + type.offset + position * type.size];
  const std::uint64_t bits = bits_of(value, type);
  for (std::size_t i = 0; i < type.size; ++i) element[i] = static_cast<char>(bits >> shift_of(type, i));
}

void Array::set_text(std::size_t row, std::size_t field, std::string_view value) {
  if (value.size() > fields[field].size) retype(field, Field::Kind::text, value.size());
  char* element = &bytes[row * stride + fields[field].offset];
  std::fill_n(element, fields[field].size, '\0');
  std::ranges::copy(value, element);
}

void Array::retype(std::size_t field, Field::Kind kind, std::size_t size) {
  const Array old = *this;
  fields[field].kind = kind;
  fields[field].size = size;
  stride = 0;
  for (Field& each : fields) {
    each.offset = stride;
    stride += each.size * each.count;
  }
  bytes.assign(rows * stride, '\0');
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Field& from = old.fields[i];
      if (i != field || from.is_text()) {
        std::copy_n(&old.bytes[row * old.stride + from.offset], from.size * from.count,
                    &bytes[row * stride + fields[i].offset]);
      } else {
        for (std::size_t k = 0; k < from.count; ++k) set_number(row, i, k, old.number(row, i, k));
      }
    }
  }
}

void Array::select_rows(const std::vector<std::size_t>& sources) {
  std::string selected(sources.size() * stride, '\0');
  for (std::size_t row = 0; row < sources.size(); ++row) {
    if (sources[row] < rows) std::copy_n(&bytes[sources[row] * stride], stride, &selected[row * stride]);
  }
  bytes = std::move(selected);
  rows = sources.size();
}

}  // namespace dsvalidate::hdf5
