#include "platform/linux/qemu.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "platform/config/place.hpp"
#include "platform/linux/guest/mailbox.h"

namespace maia {

namespace {

/// The proxy device is experimental, and in QEMU 10 it crashes on this machine type.
constexpr std::string_view kTestedVersion = "7.2";

/// Half of it lies above 4 GiB, so that a driver that drops upper address bits is found out.
constexpr uint64_t kRamSize = uint64_t{4} << 30;

/// The BIOS hangs when the BARs do not fit below 4 GiB.
constexpr unsigned kMostDevices = 4;
constexpr unsigned kFirstSlot = 4;

constexpr size_t kLongestCommandLine = 2047;
constexpr size_t kMostMessageBytes = 0x10000;

/// Emulated clocks run unevenly on a busy host, so the kernel is told not to check them. Without
/// iomem=relaxed, devmem could not reach a BAR that a driver has claimed.
std::string kernel_command_line(const LinuxOptions& options) {
    return fmt::format(
        "console=ttyS0 loglevel=8 printk.devkmsg=on panic=-1 oops=panic nokaslr mitigations=off "
        "no_timer_check tsc=reliable cryptomgr.notests iomem=relaxed memmap={:#x}${:#x} {}",
        GUEST_MAILBOX_SIZE, GUEST_MAILBOX_ADDRESS, fmt::join(options.kernel_arguments, " "));
}

/// QEMU's arguments, and the descriptors that they name.
struct Invocation {
    std::vector<std::string> words;
    std::vector<int> inherited;
    std::vector<FileDescriptor> far_ends;

    void add(std::string option, std::string value) {
        words.push_back(std::move(option));
        words.push_back(std::move(value));
    }

    /// Returns the name by which QEMU can open it.
    std::string share(const FileDescriptor& descriptor) {
        inherited.push_back(descriptor.number());
        return descriptor.path();
    }

    /// Gives `ours` one end, and returns the other.
    const FileDescriptor& connect(FileDescriptor& ours, Ends ends = Ends::of_socket()) {
        ours = std::move(ends.ours);
        inherited.push_back(ends.theirs.number());
        return far_ends.emplace_back(std::move(ends.theirs));
    }

    void add_socket(std::string_view id, FileDescriptor& ours) {
        add("-chardev", fmt::format("socket,id={},fd={}", id, connect(ours).number()));
    }
};

}  // namespace

void check_qemu(const LinuxOptions& options, unsigned devices) {
    const Place place("maia-vp");
    if (devices > kMostDevices) {
        place.fail(fmt::format("a guest takes at most {} XPUs, not {}", kMostDevices, devices));
    }
    if (const size_t length = kernel_command_line(options).size(); length > kLongestCommandLine) {
        Place("--kernel-args")
            .fail(fmt::format("the kernel's command line holds {} characters, and would have {}",
                              kLongestCommandLine, length));
    }
    const Finished probe =
        run_to_end({"timeout", "--signal=KILL", "30", options.qemu, "--version"});
    if (!probe.succeeded) {
        place.fail(
            fmt::format("cannot run {}: install the package qemu-system-x86, or give --qemu{}",
                        quote(options.qemu), last_lines(probe.output, 1)));
    }
    if (!probe.output.starts_with(fmt::format("QEMU emulator version {}.", kTestedVersion))) {
        place.fail(
            fmt::format("this QEMU is untested: {} says {}\n  note: only QEMU {} is known to work, "
                        "as in Debian "
                        "12; --qemu names another program",
                        quote(options.qemu), quote(probe.output.substr(0, probe.output.find('\n'))),
                        kTestedVersion));
    }
}

GuestRam::GuestRam() : file_(make_memory_file("guest-ram")) {
    checked(ftruncate(file_.number(), kRamSize), "sizing the guest's RAM");
    void* start = mmap(nullptr, kRamSize, PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), 0);
    checked(start == MAP_FAILED ? -1 : 0, "mapping the guest's RAM");
    bytes_ = {static_cast<uint8_t*>(start), kRamSize};
}

GuestRam::~GuestRam() {
    munmap(bytes_.data(), bytes_.size());
}

Qemu::Qemu(const LinuxOptions& options, const BootFiles& files, const GuestRam& ram,
           unsigned device_count, const FileDescriptor* gdb_listener)
    : devices(device_count) {
    Invocation qemu{{options.qemu, "-nodefaults", "-no-user-config", "-no-reboot"}};
    qemu.add("-machine", "q35,memory-backend=ram,sata=off,smbus=off,i8042=off,vmport=off");
    // With a thread for each processor, QEMU drops an access to a proxy that is busy with another.
    qemu.add("-accel", "tcg,thread=single");
    qemu.add("-smp", "2");
    qemu.add("-m", fmt::format("{}B", kRamSize));
    qemu.add("-object", fmt::format("memory-backend-file,id=ram,size={},share=on,mem-path={}",
                                    kRamSize, qemu.share(ram.file())));
    qemu.add("-display", "none");
    qemu.add("-kernel", files.kernel);
    qemu.add("-initrd", qemu.share(files.initramfs));
    qemu.add("-append", kernel_command_line(options));
    qemu.add("-serial", "file:" + qemu.connect(console, Ends::of_pipe_to_us()).path());
    qemu.add_socket("bell", bell);
    qemu.add("-serial", "chardev:bell");
    qemu.add_socket("interrupts", qtest);
    qemu.add("-object", "qtest,id=qtest,chardev=interrupts,log=none");
    for (unsigned index = 0; index < device_count; ++index) {
        qemu.add("-device",
                 fmt::format("pcie-root-port,id=port{0},chassis={1},addr={1},hotplug=off", index,
                             kFirstSlot + index));
        qemu.add(
            "-device",
            fmt::format("x-pci-proxy-dev,id=xpu{0},fd={1},bus=port{0},addr=0.0,multifunction=on",
                        index, qemu.connect(devices[index]).number()));
    }
    qemu.add_socket("brake", brake);
    qemu.add("-mon", "chardev=brake,mode=readline");
    if (gdb_listener != nullptr) {
        qemu.inherited.push_back(gdb_listener->number());
        qemu.add("-chardev", fmt::format("socket,id=gdb,fd={},server=on,wait=off,nodelay=on",
                                         gdb_listener->number()));
        qemu.add("-gdb", "chardev:gdb");
        qemu.add_socket("monitor", monitor);
        qemu.add("-mon", "chardev=monitor,mode=control");
    }
    process_.emplace(qemu.words, qemu.inherited, SIGKILL);
}

void Qemu::watch(Poll& poll) {
    poll.watch(brake.number(), [this] { brake.read_available(); });
    poll.watch(process_->output().number(), [this] {
        messages_ += process_->output().read_available();
        if (messages_.find("Blocked re-entrant IO") != std::string::npos) {
            throw std::runtime_error("QEMU has dropped an access" + last_lines(messages_, 1));
        }
        messages_.erase(0, messages_.size() - std::min(messages_.size(), kMostMessageBytes));
        if (!process_->output().is_open()) {
            status_ = process_->wait();
        }
    });
}

}  // namespace maia
