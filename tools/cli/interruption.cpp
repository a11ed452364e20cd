#include "interruption.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

namespace graphrun::cli {
namespace {

constexpr itimerval grace{.it_value = {.tv_sec = 1, .tv_usec = 500'000}};

std::atomic<bool> stop_requested;

void end_now(int /*signal*/) {
    std::ignore = write(STDERR_FILENO, interrupted_message.data(), interrupted_message.size());
    _exit(interrupted_status);
}

void request_stop(int /*signal*/) {
    if (!stop_requested.exchange(true)) {
        setitimer(ITIMER_REAL, &grace, nullptr);
    }
}

}  // namespace

const std::atomic<bool>& stop_on_signals() {
    std::signal(SIGALRM, end_now);
    std::signal(SIGINT, request_stop);
    std::signal(SIGTERM, request_stop);
    // A file size limit then fails the write, with a message, and does not kill the process.
    std::signal(SIGXFSZ, SIG_IGN);
    return stop_requested;
}

}  // namespace graphrun::cli
