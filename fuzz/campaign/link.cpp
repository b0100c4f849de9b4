#include "fuzz/campaign/link.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "fuzz/campaign/codec.hpp"

namespace diffdnn {

std::pair<Link, Link> Link::make_pair() {
  std::array<int, 2> sockets{};
  require_system(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0, "connect a worker");
  return {Link(sockets[0]), Link(sockets[1])};
}

void Link::send(const Update& update) {
  outbox_ += encode(update) + '\n';
  push(MSG_DONTWAIT);
}

void Link::drain() { push(0); }

void Link::push(int flags) {
  while (!outbox_.empty()) {
    const ssize_t sent = ::send(socket_.get(), outbox_.data(), outbox_.size(), flags | MSG_NOSIGNAL);
    if (sent > 0) {
      outbox_.erase(0, sent);
    } else if (errno != EINTR) {
      return;
    }
  }
}

std::vector<Update> Link::receive() {
  push(MSG_DONTWAIT);
  std::array<char, 1 << 16> buffer;
  for (ssize_t size = 0; (size = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0;)
    inbox_.append(buffer.data(), size);

  std::vector<Update> updates;
  for (std::size_t end = 0; (end = inbox_.find('\n')) != std::string::npos; inbox_.erase(0, end + 1))
    updates.push_back(decode_update(std::string_view(inbox_).substr(0, end)));
  return updates;
}

}  // namespace diffdnn
