#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace dsvalidate::dlc {

/// A run of equal elements in each row of an Array.
struct Field {
  enum class Kind { text, integer, unsigned_integer, real };

  std::string name;  ///< Of a record's member.
  Kind kind = Kind::real;
  std::size_t size = sizeof(double);  ///< Of one element.
  bool big_endian = false;
  bool is_array = false;  ///< A record's member that has a length, even if that is 1.
  std::size_t count = 1;
  std::size_t offset = 0;  ///< Within the row.

  bool is_text() const { return kind == Kind::text; }
};

/// An HDF5 dataset or attribute as its file stores it, so that what a fix leaves alone is never converted.
struct Array {
  enum class Form { list, matrix, records };

  Form form = Form::list;
  std::vector<Field> fields;  ///< Just one, unless these are records.
  std::size_t rows = 0;
  std::size_t stride = 0;  ///< The bytes of a row.
  std::string bytes;

  double number(std::size_t row, std::size_t field = 0, std::size_t position = 0) const;
  /// A string without its padding, or a number's digits.
  std::string text(std::size_t row, std::size_t field = 0) const;

  /// Whether set_number() would store `value` exactly. A float32 counts as holding any number.
  bool holds(std::size_t field, double value) const;
  void set_number(std::size_t row, std::size_t field, std::size_t position, double value);
  /// Widens the field where it must.
  void set_text(std::size_t row, std::size_t field, std::string_view value);
  /// Converts a field: numbers to another kind of number, or text to a longer one.
  void retype(std::size_t field, Field::Kind kind, std::size_t size);
  /// Keeps the given rows, in that order. An index past the end gives a row of zeros.
  void select_rows(const std::vector<std::size_t>& sources);
};

}  // namespace dsvalidate::dlc
