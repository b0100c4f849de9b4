#include "core/support/process.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "core/support/error.hpp"

namespace diffdnn {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

// Files rather than pipes, so that neither side can block the other.
File temporary(std::string_view contents = {}) {
  File file(std::tmpfile());
  if (!file || (!contents.empty() && std::fwrite(contents.data(), contents.size(), 1, file.get()) != 1) ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw SetupError(fmt::format("cannot write a temporary file: {}", std::strerror(errno)));
  }
  return file;
}

std::string contents_of(const File& file) {
  const int descriptor = fileno(file.get());
  std::string text(std::max<off_t>(0, lseek(descriptor, 0, SEEK_END)), '\0');
  text.resize(std::max<ssize_t>(0, pread(descriptor, text.data(), text.size(), 0)));
  return text;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, std::string_view input,
                          std::chrono::seconds limit) {
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
  const File in = temporary(input);
  const File out = temporary();
  const File err = temporary();

  const pid_t child = fork();
  if (child < 0) throw SetupError(fmt::format("cannot start {}: {}", command[0], std::strerror(errno)));
  if (child == 0) {
    dup2(fileno(in.get()), STDIN_FILENO);
    dup2(fileno(out.get()), STDOUT_FILENO);
    dup2(fileno(err.get()), STDERR_FILENO);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    alarm(limit.count());
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents_of(out),
          contents_of(err)};
}

}  // namespace diffdnn
