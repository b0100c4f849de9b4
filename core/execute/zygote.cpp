#include "core/execute/zygote.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "core/case/primitive.hpp"
#include "core/execute/api.hpp"
#include "core/execute/machine/amx.hpp"
#include "core/execute/machine/coverage.hpp"
#include "core/execute/machine/heap.hpp"
#include "core/execute/machine/jit_memory.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

struct Greeting {
  Text<1024> error;
  Text<32> version;
  Text<64> commit;
  Text<16> threading;
};

// Either `victim` is to be reaped, or an executor is to be forked on the socket that comes with the order.
struct Order {
  pid_t victim = 0;
  Flavour flavour;
};

std::pair<FileDescriptor, FileDescriptor> socket_pair() {
  std::array<int, 2> ends{};
  require_system(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0, "make a socket");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

// One value on a socket, with room for a file descriptor.
template <class T>
struct Packet {
  T value{};
  iovec part{&value, sizeof(T)};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

template <class T>
void send_value(int socket, const T& value, int attached = -1) {
  Packet<T> packet{value};
  cmsghdr* control = CMSG_FIRSTHDR(&packet.header);
  *control = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(control), &attached, sizeof(int));
  if (attached < 0) packet.header.msg_controllen = 0;
  require_system(TEMP_FAILURE_RETRY(sendmsg(socket, &packet.header, MSG_NOSIGNAL)) > 0,
                 "reach the process that holds the library");
}

template <class T>
T receive_value(int socket, FileDescriptor* attached = nullptr) {
  Packet<T> packet;
  if (TEMP_FAILURE_RETRY(recvmsg(socket, &packet.header, 0)) != sizeof(T)) {
    throw SetupError("the process that holds the library has ended");
  }
  if (const cmsghdr* control = CMSG_FIRSTHDR(&packet.header); control != nullptr && attached != nullptr) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(control), sizeof(int));
    *attached = FileDescriptor(number);
  }
  return packet.value;
}

std::filesystem::path library_file(const std::filesystem::path& path) {
  for (const char* folder : {"", "lib", "lib64", "src"}) {
    for (const char* name : {"libdnnl.so.3", "libdnnl.so"}) {
      std::error_code unreadable;
      if (std::filesystem::exists(path / folder / name, unreadable))
        return std::filesystem::absolute(path / folder / name);
    }
  }
  return std::filesystem::absolute(path);
}

// Cuts what this fork inherited and must not keep. Returns the socket's new number.
int leave_parent(int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Ctrl-C and a scheduler's SIGTERM reach the whole group; the client decides when executors end.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) std::signal(signal, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  constexpr int kSocket = 3;
  dup2(socket, kSocket);
  closefrom(kSocket + 1);
  // What a crashing library prints is noise beside the verdict.
  const FileDescriptor nothing(open("/dev/null", O_RDWR));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.get(), stream);
  return kSocket;
}

void reset_environment() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    for (const std::string_view prefix : {"OMP_", "GOMP_", "KMP_", "ONEDNN_", "DNNL_"}) {
      if (text.starts_with(prefix)) names.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : names) unsetenv(name.c_str());
  setenv("OMP_WAIT_POLICY", "passive", 1);
}

Image load(const std::filesystem::path& path, Coverage* coverage, Greeting& greeting) {
  reset_environment();
  load_library(path);
  const dnnl_version_t& version = *DIFFDNN_API(dnnl_version)();
  greeting.version.set(fmt::format("{}.{}.{}", version.major, version.minor, version.patch));
  greeting.commit.set(version.hash);
  greeting.threading.set(version.cpu_runtime == DNNL_RUNTIME_OMP          ? "OpenMP"
                         : version.cpu_runtime == DNNL_RUNTIME_THREADPOOL ? "threadpool"
                         : version.cpu_runtime == DNNL_RUNTIME_SEQ        ? "sequential"
                                                                          : "TBB");
  Image image = image_containing(find_function("dnnl_version"));
  if (coverage != nullptr) coverage->arm(image);
  watch_heap(image);
  pool_jit_memory(image);
  // Every fork would otherwise build these tables again.
  primitives();
  return image;
}

Zygote::Death reap_child(pid_t id) {
  kill(id, SIGKILL);
  int status = 0;
  rusage usage{};
  wait4(id, &status, 0, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + (1e-6 * static_cast<double>(time.tv_usec));
  };
  return {status, seconds(usage.ru_utime) + seconds(usage.ru_stime)};
}

void take_orders(int socket, const Channel& channel, const Image& image) {
  for (;;) {
    FileDescriptor line;
    const auto order = receive_value<Order>(socket, &line);
    if (order.victim != 0) {
      send_value(socket, reap_child(order.victim));
      continue;
    }
    if (is_emulated(order.flavour.isa)) prepare_amx(image);
    const pid_t id = fork();
    if (id == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      close(socket);
      // If memory runs out, the kernel should take an executor: that costs one case.
      std::ofstream("/proc/self/oom_score_adj") << 1000;
      serve(channel, line.get(), order.flavour, image);
    }
    send_value(socket, id);
  }
}

[[noreturn]] void be_zygote(int socket, const std::filesystem::path& path, Coverage* coverage,
                            const Channel& channel) {
  Greeting greeting{};
  try {
    const Image image = load(path, coverage, greeting);
    send_value(socket, greeting);
    take_orders(socket, channel, image);
  } catch (const std::exception& error) {
    greeting.error.set(error.what());
    send(socket, &greeting, sizeof(greeting), MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

Zygote::Zygote(const LibraryOptions& options, const Channel& channel) {
  library_.path = library_file(options.path);
  auto [ours, theirs] = socket_pair();
  id_ = fork();
  require_system(id_ >= 0, "fork");
  if (id_ == 0) be_zygote(leave_parent(theirs.get()), library_.path, options.coverage, channel);
  theirs = FileDescriptor();
  socket_ = std::move(ours);
  Greeting greeting{};
  if (TEMP_FAILURE_RETRY(recv(socket_.get(), &greeting, sizeof(greeting), 0)) != sizeof(greeting)) {
    greeting.error.set(fmt::format("cannot load {}: it crashes as it loads", library_.path.string()));
  }
  if (!greeting.error.get().empty()) {
    reap_child(id_);
    throw SetupError(std::string(greeting.error.get()));
  }
  library_.version = greeting.version.get();
  library_.commit = greeting.commit.get();
  library_.threading = greeting.threading.get();
}

Zygote::~Zygote() { reap_child(id_); }

Zygote::Child Zygote::spawn(Flavour flavour) {
  auto [ours, theirs] = socket_pair();
  send_value(socket_.get(), Order{.flavour = flavour}, theirs.get());
  const auto id = receive_value<pid_t>(socket_.get());
  if (id < 0) throw SetupError("cannot fork an executor");
  return {id, std::move(ours)};
}

Zygote::Death Zygote::reap(pid_t id) {
  send_value(socket_.get(), Order{.victim = id});
  return receive_value<Death>(socket_.get());
}

}  // namespace diffdnn
