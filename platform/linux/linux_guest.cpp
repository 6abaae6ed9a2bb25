#include "platform/linux/linux_guest.hpp"

#include <fmt/format.h>

#include "platform/cli/immortal.hpp"
#include "platform/config/input_error.hpp"
#include "platform/faults/injector.hpp"
#include "platform/linux/guest_root_complex.hpp"
#include "platform/linux/init_link.hpp"
#include "platform/linux/kernel_debugger.hpp"
#include "platform/linux/kernel_log.hpp"
#include "platform/linux/pacer.hpp"
#include "platform/node/node.hpp"
#include "platform/node/waiting.hpp"

namespace maia {

namespace {

/// The console is read this often, since waking for each of its bytes would slow the guest.
constexpr std::chrono::nanoseconds kConsoleInterval = 50ms;

/// A kernel that never gets as far as init, and cannot say so, is given up after this long.
constexpr Time kLongestKernelBoot = 300s;

constexpr size_t kMostLinesFromQemu = 10;

class LinuxGuest {
public:
    LinuxGuest(const LinuxOptions& options, const BootFiles& files, GuestRootComplex& root,
               Simulation& simulation, Injector& injector)
        : root_(root),
          simulation_(simulation),
          injector_(injector),
          debugger_(options.gdb_port ? std::make_unique<KernelDebugger>(*options.gdb_port)
                                     : nullptr),
          qemu_(options, files, ram_, root.ports.count(),
                debugger_ ? &debugger_->listener() : nullptr),
          init_(options, ram_, qemu_.bell),
          log_(options.kernel_log),
          pacer_(simulation) {
        root_.on_interrupt = [this](Address address, uint32_t data) {
            interrupts_.send(address, data);
        };
        init_.on_inject = [this](std::string_view words) { return inject(words); };
        init_.on_debug = [this, &files](std::string_view sections) {
            if (debugger_) {
                debugger_->stop_for_user(qemu_.monitor, files, sections,
                                         [this] { init_.answer(); });
            }
        };
    }

    ~LinuxGuest() {
        root_.map_ram({}, {});
        root_.on_interrupt = [](Address, uint32_t) {};
    }

    LinuxGuest(const LinuxGuest&) = delete;
    LinuxGuest& operator=(const LinuxGuest&) = delete;

    int run() {
        try {
            while (!init_.status()) {
                check_alive();
                pacer_.advance(guest_runs());
                serve();
            }
        } catch (const RunEnded&) {
            log_.collect(qemu_.console);
            throw;
        }
        log_.collect(qemu_.console);
        return *init_.status();
    }

private:
    using Clock = std::chrono::steady_clock;

    bool guest_runs() const { return !debugger_ || !debugger_->is_stopped(); }

    /// The guest's clock stops too, or its driver would give up on the XPUs.
    void hold(bool is_held) {
        if (guest_runs()) {
            qemu_.brake.send(is_held ? "stop\n" : "cont\n");
        }
        pacer_.restart();
    }

    void serve() {
        Poll poll;
        for (unsigned port = 0; port < qemu_.devices.size(); ++port) {
            poll.watch(qemu_.devices[port].number(), [this, port] { serve_device(port); });
        }
        interrupts_.watch(poll);
        init_.watch(poll);
        qemu_.watch(poll);
        if (debugger_) {
            debugger_->watch(poll, qemu_.monitor);
        }
        poll.wait(guest_runs() ? std::min(pacer_.idle_time(), kConsoleInterval) : kConsoleInterval);
        if (Clock::now() >= next_console_read_) {
            log_.collect(qemu_.console);
            next_console_read_ = Clock::now() + kConsoleInterval;
        }
    }

    void serve_device(unsigned port) {
        FileDescriptor& socket = qemu_.devices[port];
        const ProxyRequest request = receive_request(socket);
        if (const auto* map = std::get_if<RamMap>(&request)) {
            root_.map_ram(ram_.bytes(), *map);
        } else if (const auto* access = std::get_if<ProxyAccess>(&request)) {
            // The time for which we slept has passed before the access, not after it.
            pacer_.advance(guest_runs());
            send_reply(socket, carry_out(port, *access));
        } else if (std::holds_alternative<ProxyReset>(request)) {
            // QEMU resets its buses when it starts, and that is power-on.
            if (init_.has_started()) {
                pacer_.advance(guest_runs());
                root_.ports.reset_bus(port);
            }
            send_reply(socket, 0);
        }
    }

    uint64_t carry_out(unsigned port, const ProxyAccess& access) {
        const auto space =
            access.is_configuration ? RootPorts::Space::kConfiguration : RootPorts::Space::kMemory;
        if (!access.written) {
            return root_.ports.read(port, space, access.address, access.size);
        }
        root_.ports.write(port, space, access.address, access.size, *access.written);
        return 0;
    }

    /// A fault without a trigger has struck by the time that the guest hears back.
    std::string inject(std::string_view words) {
        try {
            injector_.add(read_fault_words(words, Place("maia-inject")));
        } catch (const InputError& error) {
            return error.what();
        }
        simulation_.run_until([] { return false; }, now() + Time{1});
        return "";
    }

    void check_alive() {
        if (init_.failure()) {
            fail(Outcome::kGuestFailure, *init_.failure());
        }
        if (!init_.has_started() && !debugger_ && now() > kLongestKernelBoot) {
            fail(Outcome::kGuestFailure, fmt::format("the kernel has not started init after {}",
                                                     format_time(kLongestKernelBoot)));
        }
        if (!qemu_.status()) {
            return;
        }
        log_.collect(qemu_.console);
        if (const auto reason = log_.panic()) {
            fail(Outcome::kGuestFailure, "the guest's kernel panicked: " + *reason);
        }
        if (qemu_.status() == 0 && qemu_.messages().empty()) {
            fail(Outcome::kGuestFailure,
                 "the guest reset or powered off before its command had ended");
        }
        fail(Outcome::kPlatformFault,
             fmt::format("QEMU {} before the command had ended{}", describe_ending(*qemu_.status()),
                         last_lines(qemu_.messages(), kMostLinesFromQemu)));
    }

    [[noreturn]] void fail(Outcome outcome, const std::string& cause) {
        log_.collect(qemu_.console);
        throw RunEnded(outcome, fmt::format("error: {}{}", cause, log_.keep()));
    }

    GuestRootComplex& root_;
    Simulation& simulation_;
    Injector& injector_;
    GuestRam ram_;
    std::unique_ptr<KernelDebugger> debugger_;
    Qemu qemu_;
    InterruptSender interrupts_{qemu_.qtest};
    InitLink init_;
    KernelLog log_;
    Clock::time_point next_console_read_;
    Pacer pacer_;
    Listener<RunHeld> holds_{[this](const RunHeld& event) { hold(event.is_held); }};
};

}  // namespace

int run_linux_guest(const LinuxOptions& options, const BootFiles& files, const HostConfig& config,
                    Node& node, Simulation& simulation, Injector& injector) {
    auto& root = make_immortal<GuestRootComplex>("host", node.pcie_endpoints(),
                                                 config.memory.timing, simulation);
    return LinuxGuest(options, files, root, simulation, injector).run();
}

}  // namespace maia
