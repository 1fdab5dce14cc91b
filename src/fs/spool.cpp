#include "fs/spool.h"

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "base/path.h"
#include "fs/file_system.h"

namespace dsvalidate {
namespace {

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

void require(bool succeeded) {
  const int code = errno;
  if (!succeeded) throw IoError("use a temporary file in", temporary_folder(), code);
}

std::FILE* open_unnamed_file() {
  std::string name = path::join(temporary_folder(), "dsvalidate-XXXXXX");
  const int descriptor = ::mkstemp(name.data());
  require(descriptor >= 0);
  ::unlink(name.c_str());
  std::FILE* file = ::fdopen(descriptor, "w+b");
  require(file != nullptr);
  return file;
}

}  // namespace

Spool::~Spool() {
  if (file_ != nullptr) std::fclose(file_);
}

void Spool::append(std::string_view piece) {
  constexpr std::size_t kInMemory = 128 << 10;
  if (buffer_.size() + piece.size() < kInMemory) {
    buffer_ += piece;
    return;
  }
  if (file_ == nullptr) file_ = open_unnamed_file();
  const std::uint64_t size = buffer_.size() + piece.size();
  require(std::fwrite(&size, sizeof size, 1, file_) == 1 &&
          std::fwrite(buffer_.data(), 1, buffer_.size(), file_) == buffer_.size() &&
          std::fwrite(piece.data(), 1, piece.size(), file_) == piece.size());
  buffer_.clear();
}

void Spool::drain(const std::function<void(std::string_view)>& take) {
  if (file_ != nullptr) {
    require(std::fflush(file_) == 0 && std::fseek(file_, 0, SEEK_SET) == 0);
    std::string run;
    for (std::uint64_t size = 0; std::fread(&size, sizeof size, 1, file_) == 1;) {
      run.resize(size);
      require(std::fread(run.data(), 1, size, file_) == size);
      take(run);
    }
    require(std::ferror(file_) == 0);
    std::fclose(std::exchange(file_, nullptr));
  }
  take(std::exchange(buffer_, {}));
}

}  // namespace dsvalidate
