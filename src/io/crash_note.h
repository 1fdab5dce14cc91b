#pragma once

#include <string>
#include <utility>

namespace dsvalidate {

/// While one lives, a crash of its thread is put down to a damaged file in someone else's parser, and `text`
/// is what the user should be told.
class CrashNote {
 public:
  explicit CrashNote(std::string text) : text_(std::move(text)), outer_(std::exchange(current_, &text_)) {}
  ~CrashNote() { current_ = outer_; }
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;

  /// This thread's text, or null. Safe to call from a signal handler.
  static const std::string* current() { return current_; }

 private:
  static inline thread_local const std::string* current_ = nullptr;
  const std::string text_;
  const std::string* outer_;
};

}  // namespace dsvalidate
