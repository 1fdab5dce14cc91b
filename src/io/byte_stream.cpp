#include "io/byte_stream.h"

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "io/interrupt.h"

namespace dsvalidate {
namespace {

class FileStream final : public ByteStream {
 public:
  explicit FileStream(std::shared_ptr<const ReadableFile> file) : file_(std::move(file)) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t got = file_->read_at(offset_, buffer);
    offset_ += got;
    return got;
  }

 private:
  std::shared_ptr<const ReadableFile> file_;
  std::uint64_t offset_ = 0;
};

class PrefixedStream final : public ByteStream {
 public:
  PrefixedStream(std::string head, std::unique_ptr<ByteStream> rest)
      : head_(std::move(head)), rest_(std::move(rest)) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t got = head_.copy(buffer.data(), buffer.size(), used_);
    used_ += got;
    return rest_ ? got + rest_->read(buffer.subspan(got)) : got;
  }

 private:
  std::string head_;
  std::size_t used_ = 0;
  std::unique_ptr<ByteStream> rest_;
};

class StandardInput final : public ByteStream {
 public:
  std::size_t read(std::span<char> buffer) override {
    std::size_t done = 0;
    while (done < buffer.size() && !ended_) {
      const ssize_t got = ::read(STDIN_FILENO, buffer.data() + done, buffer.size() - done);
      if (got < 0 && errno != EINTR) throw IoError("read", "standard input", errno);
      throw_if_interrupted();
      if (got > 0) done += static_cast<std::size_t>(got);
      ended_ = got == 0;
    }
    return done;
  }

 private:
  bool ended_ = false;  // A terminal would wait for more after its end of file.
};

}  // namespace

std::unique_ptr<ByteStream> stream_of(std::shared_ptr<const ReadableFile> file) {
  return std::make_unique<FileStream>(std::move(file));
}

std::unique_ptr<ByteStream> stream_of(std::string head, std::unique_ptr<ByteStream> rest) {
  return std::make_unique<PrefixedStream>(std::move(head), std::move(rest));
}

std::unique_ptr<ByteStream> standard_input() { return std::make_unique<StandardInput>(); }

}  // namespace dsvalidate
