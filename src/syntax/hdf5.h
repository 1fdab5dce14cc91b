#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"
#include "syntax/malformed.h"

namespace dsvalidate {
class ChildProcess;
}

namespace dsvalidate::hdf5 {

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

inline constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";

/// An HDF5 file. Rare damage makes the library crash, loop or take all memory, so it runs in a process of its
/// own for each file. Links to other files, external storage and plugins are refused. Every call throws
/// Malformed for what it cannot read or write. For one thread at a time.
class File {
 public:
  /// One that is held in memory, to be changed. `path` is for messages.
  File(std::string_view bytes, const std::string& path);
  /// One to read, which may be far larger than what is read of it.
  File(FileSystem& fs, const std::string& path);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  /// The top-level groups that have this attribute.
  std::vector<std::string> groups_with(const char* attribute) const;
  /// Makes a top-level group the one that names below are looked up in. There, "." is the group itself.
  void enter(const std::string& group);

  bool has(const std::string& node) const;
  bool is_group(const std::string& node) const;
  bool has_attribute(const std::string& node, const std::string& name) const;
  /// A string, or a number's digits.
  std::string attribute(const std::string& node, const std::string& name) const;
  std::vector<std::string> attribute_texts(const std::string& node, const std::string& name) const;

  // Only before the first write:
  std::vector<std::uint64_t> shape(const std::string& dataset) const;
  Array read(const std::string& dataset) const;
  /// Strings of a fixed or a free length.
  std::vector<std::string> texts(const std::string& dataset) const;
  /// One row of bytes, of a fixed or a free length.
  std::string row(const std::string& dataset, std::uint64_t number) const;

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
  std::unique_ptr<ChildProcess> library_;
};

class Session;

/// What was taken from a file, by name.
struct Extract {
  std::map<std::string, std::string> texts;
  std::map<std::string, Array> arrays;
};

/// Reads small files as safely as File does. A process costs more than such a file, so one serves file after
/// file, until anything goes wrong in it. For any number of threads.
class Extractor {
 public:
  /// Runs in the child.
  using Take = Extract (*)(Session& file);

  Extractor();
  ~Extractor();

  Extract extract(std::string_view bytes, const std::string& path, Take take);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<ChildProcess>> idle_;
};

}  // namespace dsvalidate::hdf5
