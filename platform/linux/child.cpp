#include "platform/linux/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <sstream>

namespace maia {

namespace {

[[noreturn]] void become(const std::vector<std::string>& words, std::span<const int> inherited,
                         int output) {
    setsid();
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    for (const int descriptor : inherited) {
        fcntl(descriptor, F_SETFD, 0);
    }
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(),
                           [](const std::string& word) { return const_cast<char*>(word.c_str()); });
    execvp(arguments[0], arguments.data());
    write_all(STDERR_FILENO, fmt::format("cannot run {}: {}\n", words[0], std::strerror(errno)));
    _exit(Child::kNotRun);
}

}  // namespace

Child::Child(const std::vector<std::string>& words, std::span<const int> inherited, int last_signal)
    : last_signal_(last_signal) {
    Ends pipe = Ends::of_pipe_to_us();
    const pid_t parent = getpid();
    pid_ = checked(fork(), "fork");
    if (pid_ == 0) {
        std::signal(last_signal, SIG_DFL);
        prctl(PR_SET_PDEATHSIG, last_signal);
        if (getppid() != parent) {
            _exit(kNotRun);
        }
        become(words, inherited, pipe.theirs.number());
    }
    output_ = std::move(pipe.ours);
}

Child::~Child() {
    if (!status_) {
        kill(pid_, last_signal_);
        wait();
    }
}

int Child::wait() {
    if (!status_) {
        TEMP_FAILURE_RETRY(waitpid(pid_, &status_.emplace(), 0));
    }
    return *status_;
}

Finished run_to_end(const std::vector<std::string>& words) {
    Child child(words, {}, SIGTERM);
    std::string output;
    while (child.output().is_open()) {
        Poll poll;
        poll.watch(child.output().number(), [&] { output += child.output().read_available(); });
        poll.wait(std::chrono::hours(1));
    }
    return {child.wait() == 0, output};
}

std::string describe_ending(int status) {
    return WIFSIGNALED(status) ? fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                                             strsignal(WTERMSIG(status)))
                               : fmt::format("exited with status {}", WEXITSTATUS(status));
}

std::string last_lines(std::string_view text, size_t count) {
    std::deque<std::string> lines;
    std::istringstream stream{std::string(text)};
    for (std::string line; std::getline(stream, line);) {
        lines.push_back("\n  " + line);
        if (lines.size() > count) {
            lines.pop_front();
        }
    }
    return fmt::format("{}", fmt::join(lines, ""));
}

}  // namespace maia
