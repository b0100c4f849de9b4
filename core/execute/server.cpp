#include "core/execute/server.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <ctime>

#include "core/batch/line.hpp"
#include "core/execute/buffer.hpp"
#include "core/execute/device.hpp"
#include "core/execute/machine/amx.hpp"
#include "core/execute/machine/heap.hpp"
#include "core/execute/machine/traps.hpp"
#include "core/execute/session.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

Message* message = nullptr;
int client = -1;
const Image* library = nullptr;

// Safe in a signal handler.
void reply(Verdict verdict, Kind kind, std::string_view reason) {
  message->verdict = verdict;
  message->kind = kind;
  message->reason.set(reason);
  // Dirty padding alone is sure to have harmed nothing but the case's own buffer.
  message->ended = (verdict == Verdict::fail && kind != Kind::dirty_padding) || verdict == Verdict::skipped;
  message->cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  const bool ended = message->ended;
  if (send(client, "", 1, MSG_NOSIGNAL) != 1 || ended) _exit(0);
}

template <class... Args>
void reply_from_trap(Verdict verdict, Kind kind, fmt::format_string<Args...> format, Args&&... args) {
  std::array<char, 256> text{};
  const auto end = fmt::format_to_n(text.data(), text.size(), format, std::forward<Args>(args)...).out;
  reply(verdict, kind, {text.data(), end});
}

// For addr2line. Nothing if the instruction is in generated code, or in another library.
std::string_view spell_site(const ucontext_t& context, std::span<char> room) {
  const std::uintptr_t offset =
      context.uc_mcontext.gregs[REG_RIP] - reinterpret_cast<std::uintptr_t>(library->base);
  const auto holds = [&](const auto& part) {
    return part.p_type == PT_LOAD && offset - part.p_vaddr < part.p_memsz;
  };
  if (std::ranges::none_of(library->segments, holds)) return {};
  return {room.data(), fmt::format_to_n(room.data(), room.size(), "{}{:#x}", kFaultSite, offset).out};
}

bool report_trap(int signal, const siginfo_t& info, ucontext_t& context) {
  constexpr greg_t kWriteBit = 2;
  constexpr std::uintptr_t kNearNull = 1 << 20;
  // Several threads may fault together; the first one speaks.
  static std::atomic_flag reporting;
  while (reporting.test_and_set()) pause();
  if (is_not_emulated(signal, context))
    reply(Verdict::skipped, {}, "an instruction that the AMX emulator lacks");
  if (!tile_fault().empty()) reply_from_trap(Verdict::fail, Kind::crash, "AMX fault: {}", tile_fault());
  std::array<char, 40> room{};
  const std::string_view site = spell_site(context, room);
  if (signal == SIGSEGV && info.si_code != SI_KERNEL) {
    const bool write = (context.uc_mcontext.gregs[REG_ERR] & kWriteBit) != 0;
    const std::string_view access = write ? "write" : "read";
    if (const auto overrun = overrun_at(info.si_addr)) {
      reply_from_trap(Verdict::fail, write ? Kind::stray_write : Kind::stray_read, "{} {} bytes {} {}",
                      access, overrun->distance, overrun->side, overrun->buffer);
    }
    reply_from_trap(Verdict::fail, Kind::crash, "SIGSEGV: {} through a {} pointer{}", access,
                    reinterpret_cast<std::uintptr_t>(info.si_addr) < kNearNull ? "null" : "wild", site);
  }
  reply_from_trap(Verdict::fail, Kind::crash, "SIG{}: {}{}", sigabbrev_np(signal), sigdescr_np(signal), site);
  return false;
}

void answer(const Channel& channel, std::optional<Session>& session) {
  if (message->request == Request::run) return session->run(channel, message->count);
  message->impl.set("");
  if (message->request == Request::open) {
    session.reset();
    take_heap_refusal();
    session.emplace(parse_line(message->line.get()));
  }
  for (int step = 0; step < (message->request == Request::open ? message->count : 1); ++step) {
    if (!session->next()) return;
  }
  message->impl.set(session->impl());
}

}  // namespace

void serve(const Channel& channel, int socket, Flavour flavour, const Image& image) {
  message = &channel.message();
  client = socket;
  library = &image;
  set_last_trap_handler(report_trap);
  std::optional<Session> session;
  for (char turn = 0; recv(socket, &turn, 1, 0) == 1;) {
    try {
      if (engine() == nullptr) {
        if (is_emulated(flavour.isa)) emulate_amx(image);
        start_device(flavour.isa, flavour.prefer_ymm);
      }
      answer(channel, session);
      reply(Verdict::pass, {}, "");
    } catch (const Setback& setback) {
      reply(setback.verdict, setback.kind, setback.reason);
    } catch (const std::bad_alloc&) {
      reply(Verdict::skipped, {}, "too large: out of memory");
    } catch (const SetupError& error) {
      reply(Verdict::skipped, {}, error.what());
    } catch (const InputError& error) {
      reply(Verdict::skipped, {}, error.what());
    } catch (const std::exception& error) {
      reply(Verdict::fail, Kind::crash, fmt::format("a C++ exception escapes: {}", error.what()));
    }
  }
  _exit(0);
}

}  // namespace diffdnn
