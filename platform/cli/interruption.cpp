#include "platform/cli/interruption.hpp"

#include <csignal>
#include <cstdio>

namespace maia {

namespace {

volatile std::sig_atomic_t caught = 0;

void remember(int signal) {
    caught = signal;
    std::signal(signal, SIG_DFL);
}

/// A signal that our parent has chosen to ignore stays ignored.
void handle_with(void (*handler)(int)) {
    for (const int signal : {SIGINT, SIGTERM}) {
        if (std::signal(signal, handler) == SIG_IGN) {
            std::signal(signal, SIG_IGN);
        }
    }
}

}  // namespace

Interruption::Interruption() {
    handle_with(remember);
}

Interruption::~Interruption() {
    handle_with(SIG_DFL);
    if (caught != 0) {
        std::fflush(nullptr);
        std::raise(caught);
    }
}

bool Interruption::has_come() {
    return caught != 0;
}

}  // namespace maia
