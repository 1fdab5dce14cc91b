#pragma once

#include <cstddef>
#include <memory>
#include <optional>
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

inline constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

/// An HDF5 file in memory. The library never sees the disk: links to other files, external storage and
/// plugins are refused. It is not thread-safe either, so one of these lives at a time and the next one waits.
/// Every call throws Malformed for what it cannot read or write.
class Hdf5File {
 public:
  enum class Mode { read, write };

  /// `bytes` must outlive it. `path` is for messages.
  Hdf5File(std::string_view bytes, const std::string& path, Mode mode);
  ~Hdf5File();
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;

  /// The top-level groups that have this attribute.
  std::vector<std::string> groups_with(const char* attribute) const;
  /// Makes a top-level group the one that names below are looked up in. There, "." is the group itself.
  void enter(const std::string& group);

  bool has_attribute(const std::string& node, const std::string& name) const;
  /// A string, or a number's digits.
  std::string attribute(const std::string& node, const std::string& name) const;
  /// Only before the first write.
  Array read(const std::string& dataset) const;

  /// In place where the type and shape are the same; else as a new dataset with the old one's attributes.
  void write(const std::string& dataset, const Array& array);
  /// Each of these changes an attribute that exists.
  void set_attribute(const std::string& node, const std::string& name, std::string_view text);
  void set_attribute(const std::string& node, const std::string& name, std::size_t number);
  /// Removes a node, if it is there.
  void remove(const std::string& node);
  /// Ends the writing, and returns the file's new bytes.
  std::string close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dsvalidate::dlc
