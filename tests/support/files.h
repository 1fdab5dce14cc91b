#pragma once

#include <ostream>  // doctest prints strings through it
#include <string>
#include <string_view>

namespace dsvalidate::test {

/// A path inside the checkout, such as "tests/data/records/clean.record".
std::string source_path(std::string_view relative);

std::string read_bytes(const std::string& path);

/// A new empty folder, removed with all it holds.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view relative) const;
  /// Writes a file, making its folders. Returns its path.
  std::string write(std::string_view relative, std::string_view bytes) const;
  /// Copies a file or folder in. Returns its new path.
  std::string copy(const std::string& source, std::string_view relative) const;

 private:
  std::string path_;
};

}  // namespace dsvalidate::test
