#include "cli/ci_environment.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "io/file_system.h"
#include "io/path.h"
#include "io/url.h"

namespace dsvalidate::cli {
namespace {

class Locator {
 public:
  std::string operator()(const std::string& file) {
    if (path::is_url(file)) return file;
    if (here_.empty()) find_root();
    if (file != last_.first) last_ = {file, locate(file)};
    return last_.second;
  }

 private:
  static FileSystem& fs() { return local_file_system(); }

  void find_root() {
    root_ = here_ = fs().real_path(".");
    while (root_ != "/" && !fs().info(path::join(root_, ".git"))) root_ = path::parent(root_);
    if (root_ == "/") root_ = here_;
  }

  /// Only the folder is resolved: a file that is a link, as with DVC or git-annex, is known by its own name.
  std::string locate(const std::string& file) const {
    const std::string written = path::normal(path::join(here_, file));
    const std::string folder = path::parent(written);
    const std::string real =
        is_folder(fs(), folder) ? path::join(fs().real_path(folder), path::name(written)) : written;
    const std::string& best = path::within(real, root_) ? real : written;
    return path::within(best, root_) ? path::relative(best, root_) : best;
  }

  std::string here_;
  std::string root_;
  std::pair<std::string, std::string> last_;  // Findings come file by file.
};

}  // namespace

std::function<std::string(const std::string&)> repository_locator() { return Locator(); }

void append_job_summary(std::string_view markdown) {
  const char* name = std::getenv("GITHUB_STEP_SUMMARY");
  if (name == nullptr || *name == '\0') return;
  // The runner's file is a stream that other tools add to, like stdout, so it bypasses FileSystem.
  std::FILE* file = std::fopen(name, "a");
  if (file == nullptr) throw IoError("write the job summary", name, errno);
  const bool written = std::fwrite(markdown.data(), 1, markdown.size(), file) == markdown.size();
  if (std::fclose(file) != 0 || !written) throw IoError("write the job summary", name, errno);
}

}  // namespace dsvalidate::cli
