#include "support/files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace dsvalidate::test {

namespace fs = std::filesystem;

std::string source_path(std::string_view relative) { return fs::path(DSVALIDATE_SOURCE_DIR) / relative; }

std::string read_bytes(const std::string& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return bytes.str();
}

TempFolder::TempFolder() : path_(fs::temp_directory_path() / "dsvalidate-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempFolder::operator/(std::string_view relative) const { return fs::path(path_) / relative; }

std::string TempFolder::write(std::string_view relative, std::string_view bytes) const {
  const fs::path path = *this / relative;
  fs::create_directories(path.parent_path());
  std::ofstream out(path, std::ios::binary);
  if (!(out << bytes << std::flush)) throw std::runtime_error("cannot write " + path.string());
  return path;
}

std::string TempFolder::copy(const std::string& source, std::string_view relative) const {
  const fs::path path = *this / relative;
  fs::create_directories(path.parent_path());
  fs::copy(source, path, fs::copy_options::recursive);
  return path;
}

}  // namespace dsvalidate::test
