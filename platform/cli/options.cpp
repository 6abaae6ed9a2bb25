#include "platform/cli/options.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <maia/image.h>

#include <algorithm>
#include <array>
#include <boost/program_options.hpp>
#include <filesystem>
#include <fstream>
#include <map>

#include "platform/config/input_copies.hpp"
#include "platform/config/place.hpp"
#include "platform/config/quantity.hpp"

namespace maia {

namespace {

namespace po = boost::program_options;

/// The commands that an option applies to.
enum class Scope {
    kAll,
    kSimulating,
    kBooting,
    kBareMetal,
    kSaving,
    kLinux,
    kWriting,
    kMakingImage,
    kPacking
};

struct OptionSpec {
    std::string_view name;
    std::string_view value;
    Scope scope;
    bool repeats;
    std::string_view help;
};

constexpr OptionSpec kOptions[]{
    {"config", "PRESET|FILE", Scope::kAll, false, "the platform (default: maia300)"},
    {"set", "KEY=VALUE", Scope::kAll, true, "change a parameter; describe lists them"},
    {"on", "CORE", Scope::kBareMetal, false, "the core for a bare ELF (default: xpu0.dcp)"},
    {"firmware", "ROLE|CORE=FILE.elf", Scope::kBooting, true,
     "your own rom, dcp, ccp or tcp firmware"},
    {"console", "CORE=stdio|pty|FILE", Scope::kSimulating, true, "connect a core's console"},
    {"pass-on", "REGEX", Scope::kSimulating, true, "exit with 0 at a matching console line"},
    {"fail-on", "REGEX", Scope::kSimulating, true, "exit with 1 at a matching console line"},
    {"stats", "FILE", Scope::kSimulating, false, "write statistics as JSON"},
    {"trace", "FILE", Scope::kSimulating, false, "write a timeline for Perfetto"},
    {"register-log", "FILE", Scope::kSimulating, false, "log accesses to registers as CSV"},
    {"instruction-log", "FILE", Scope::kSimulating, false, "log each instruction as CSV"},
    {"coverage", "FILE", Scope::kSimulating, false, "write the firmware's line coverage for lcov"},
    {"profile", "FILE", Scope::kSimulating, false, "write call stacks for a flame graph"},
    {"trace-only", "PATH", Scope::kSimulating, true, "limit those five to a part of the node"},
    {"pcap", "FILE", Scope::kSimulating, false, "capture the packets between XPUs"},
    {"dma-log", "FILE", Scope::kSimulating, false, "log the XPUs' accesses to the host as CSV"},
    {"rtl", "PATH", Scope::kSimulating, true, "run that synchronizer or DMA engine as RTL"},
    {"lockstep", "PATH", Scope::kSimulating, true, "run its RTL beside its model, and compare"},
    {"waves", "FILE.fst", Scope::kSimulating, false, "record the signals of all RTL"},
    {"waves-from", "TIME", Scope::kSimulating, false, "begin the recording then"},
    {"waves-until", "TIME", Scope::kSimulating, false, "end it then"},
    {"gdb", "PORT", Scope::kSimulating, false, "wait for GDB before the first instruction"},
    {"timeout", "TIME", Scope::kSimulating, false, "limit the simulated time, such as 10ms"},
    {"seed", "N", Scope::kSimulating, false, "the source of all randomness (default: 0)"},
    {"check", "", Scope::kSimulating, false, "find races and reads of unwritten memory"},
    {"shake", "", Scope::kSimulating, false, "vary the timing by the seed"},
    {"save", "FILE", Scope::kSaving, false, "stop, and write a checkpoint"},
    {"at", "TIME", Scope::kSaving, false, "when to do that (default: at the end)"},
    {"with", "PATH[=GUEST_PATH]", Scope::kLinux, true, "copy a file or folder into the guest"},
    {"take", "GUEST_FILE[=FILE]", Scope::kLinux, true, "copy a file out of it at the end"},
    {"module", "FILE.ko|FOLDER|none", Scope::kLinux, false, "your own driver, or its sources"},
    {"kernel", "FILE", Scope::kLinux, false, "your own bzImage or vmlinux"},
    {"kernel-headers", "FOLDER", Scope::kLinux, false, "its headers, to build the module with"},
    {"kernel-args", "TEXT", Scope::kLinux, true, "add to the kernel's command line"},
    {"kernel-log", "FILE", Scope::kLinux, false, "write what the kernel prints"},
    {"kernel-gdb", "PORT", Scope::kLinux, false, "wait for GDB before the driver probes"},
    {"qemu", "PROGRAM", Scope::kLinux, false, "in place of qemu-system-x86_64"},
    {"output", "FILE", Scope::kWriting, false, "the file to write"},
    {"key", "KEY.pem", Scope::kMakingImage, false, "the Ed25519 key to sign the image with"},
    {"rollback-counter", "N", Scope::kPacking, false, "the image's, 0 to 256 (default: 0)"},
};

/// The command line as it was typed.
struct Words {
    std::vector<std::string> operands;
    OptionValues values;

    std::optional<std::string> single(const std::string& option) {
        const std::vector<std::string>& given = values[option];
        return given.empty() ? std::nullopt : std::optional(given.front());
    }
};

[[noreturn]] void fail(const std::string& cause) {
    Place("maia-vp").fail(cause);
}

std::vector<std::string> option_names() {
    std::vector<std::string> names{"--help", "--version"};
    for (const OptionSpec& spec : kOptions) {
        names.push_back(fmt::format("--{}", spec.name));
    }
    return names;
}

bool is_option(const std::string& word) {
    return std::ranges::count(option_names(), word.substr(0, word.find('='))) != 0;
}

[[noreturn]] void fail_on_unknown(const std::string& option) {
    const std::vector<std::string> names = option_names();
    const std::string slip =
        did_you_mean(option.substr(0, option.find('=')),
                     std::vector<std::string_view>(names.begin(), names.end()));
    fail(fmt::format("unknown option {}{}", quote(option),
                     slip.empty() ? "; see maia-vp --help" : slip));
}

Words split(const std::vector<std::string>& arguments) {
    po::options_description known;
    known.add_options()("help,h", "")("version", "");
    for (const OptionSpec& spec : kOptions) {
        po::typed_value<std::string>* value = po::value<std::string>();
        known.add_options()(std::string(spec.name).c_str(),
                            spec.value.empty() ? value->zero_tokens() : value, "");
    }
    constexpr int kStyle =
        po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    Words words;
    try {
        const po::parsed_options parsed =
            po::command_line_parser(arguments).options(known).style(kStyle).run();
        for (const po::option& option : parsed.options) {
            // Boost takes whatever comes next as the value, even another option.
            if (option.original_tokens.size() > 1 && is_option(option.original_tokens[1])) {
                fail(fmt::format("--{} needs a value, and is followed by the option {}",
                                 option.string_key, quote(option.original_tokens[1])));
            }
            auto& list =
                option.position_key >= 0 ? words.operands : words.values[option.string_key];
            list.push_back(option.value.empty() ? "" : option.value.front());
        }
    } catch (const po::unknown_option& error) {
        fail_on_unknown(error.get_option_name());
    } catch (const po::error& error) {
        fail(error.what());
    }
    return words;
}

/// By name as well as by contents, so that an empty or damaged .elf is reported as a bad ELF file.
bool is_elf(const std::filesystem::path& file) {
    std::array<char, SELFMAG> start{};
    if (const std::string* copy = input_copies().find(file)) {
        return copy->starts_with(ELFMAG);
    }
    // Looking into a pipe would take bytes from the program that it carries.
    if (std::error_code error; std::filesystem::is_regular_file(file, error)) {
        std::ifstream(file, std::ios::binary).read(start.data(), start.size());
    }
    return file.extension() == ".elf" || std::string_view(start.data(), start.size()) == ELFMAG;
}

Command image_command_of(const std::vector<std::string>& operands) {
    constexpr std::array<std::string_view, 3> kActions{"pack", "sign", "inspect"};
    if (operands.size() == 1) {
        fail(fmt::format("image needs an action: {}", one_of(kActions)));
    }
    const std::string& action = operands[1];
    if (std::ranges::count(kActions, action) == 0) {
        fail(fmt::format("unknown action {}{}", quote(action), suggest_or_list(action, kActions)));
    }
    const size_t wanted = action == "pack" ? 2 : 3;
    if (operands.size() < wanted) {
        fail(fmt::format("image {} needs a file", action));
    }
    if (operands.size() > wanted) {
        fail(fmt::format("unexpected argument {} to image {}", quote(operands[wanted]), action));
    }
    if (action == "pack") {
        return Command::kPackImage;
    }
    return action == "sign" ? Command::kSignImage : Command::kInspectImage;
}

void read_image_options(Words& words, Options& options) {
    const bool signs = options.command == Command::kSignImage;
    options.output = words.single("output");
    options.key = words.single("key");
    if (signs && !options.key) {
        fail("image sign needs --key KEY.pem");
    }
    if ((signs || options.command == Command::kPackImage) && !options.output) {
        fail(fmt::format("image {} needs --output FILE", words.operands[1]));
    }
    if (const auto text = words.single("rollback-counter")) {
        const Place place("--rollback-counter");
        const uint64_t counter = parse_quantity(*text, Quantity::kCount, place);
        if (counter > MAIA_IMAGE_MAX_ROLLBACK_COUNTER) {
            place.fail(fmt::format("the fuses count up to {}, not {}",
                                   MAIA_IMAGE_MAX_ROLLBACK_COUNTER, counter));
        }
        options.rollback_counter = static_cast<uint32_t>(counter);
    }
}

std::optional<uint16_t> read_port(Words& words, const std::string& option) {
    const auto text = words.single(option);
    if (!text) {
        return std::nullopt;
    }
    const Place place("--" + option);
    const uint64_t port = parse_quantity(*text, Quantity::kCount, place);
    if (port > UINT16_MAX) {
        place.fail(fmt::format("a port is at most {}, not {}", UINT16_MAX, port));
    }
    return port;
}

/// The guest's command is the operands after "linux", which must all follow "--".
LinuxOptions read_linux_options(Words& words, const std::vector<std::string>& arguments) {
    LinuxOptions guest{.command = {words.operands.begin() + 1, words.operands.end()},
                       .with = words.values["with"],
                       .take = words.values["take"],
                       .module = words.single("module"),
                       .kernel = words.single("kernel"),
                       .kernel_headers = words.single("kernel-headers"),
                       .kernel_arguments = words.values["kernel-args"],
                       .kernel_log = words.single("kernel-log")};
    if (!guest.command.empty() && arguments[arguments.size() - words.operands.size()] != "--") {
        fail(fmt::format("unexpected argument {} to linux; the guest's command follows --",
                         quote(guest.command.front())));
    }
    guest.gdb_port = read_port(words, "kernel-gdb");
    guest.qemu = words.single("qemu").value_or(guest.qemu);
    return guest;
}

CosimulationChoices read_cosimulation_options(Words& words) {
    CosimulationChoices choices{words.values["rtl"], words.values["lockstep"],
                                words.single("waves")};
    for (const auto& [option, time] : {std::pair("waves-from", &choices.waves_from),
                                       std::pair("waves-until", &choices.waves_until)}) {
        if (const auto text = words.single(option)) {
            if (!choices.waves) {
                fail(fmt::format("--{} needs --waves FILE.fst", option));
            }
            *time = parse_time(*text, Place(fmt::format("--{}", option)));
        }
    }
    if (choices.waves_until <= choices.waves_from) {
        fail("--waves-until must be later than --waves-from");
    }
    return choices;
}

Command command_of(const std::vector<std::string>& operands) {
    constexpr std::array<std::string_view, 9> kCommands{
        "boot", "run", "resume", "linux", "describe", "asm", "disasm", "image", "update"};
    if (operands.empty()) {
        fail(fmt::format("expected a command: {}; see maia-vp --help", one_of(kCommands)));
    }
    const std::string& name = operands.front();
    if (name == "control") {
        return Command::kControl;
    }
    if (name != "serve" && std::ranges::count(kCommands, name) == 0) {
        fail(fmt::format("unknown command {}{}", quote(name), suggest_or_list(name, kCommands)));
    }
    if (name == "linux") {
        return Command::kLinux;
    }
    if (name == "image") {
        return image_command_of(operands);
    }
    if (const size_t most = name == "boot" || name == "serve" ? 1 : 2; operands.size() > most) {
        fail(fmt::format("unexpected argument {} to {}", quote(operands[most]), name));
    }
    if (name == "asm" || name == "disasm") {
        if (operands.size() == 1) {
            fail(fmt::format("{} needs a file", name));
        }
        return name == "asm" ? Command::kAsm : Command::kDisasm;
    }
    if (name == "resume") {
        if (operands.size() == 1) {
            fail("resume needs a file: a checkpoint, as --save writes them");
        }
        return Command::kResume;
    }
    if (name == "update") {
        if (operands.size() == 1) {
            fail("update needs a file: an image, as 'maia-vp image pack' makes them");
        }
        return Command::kUpdate;
    }
    if (name != "run") {
        return name == "boot"    ? Command::kBoot
               : name == "serve" ? Command::kServe
                                 : Command::kDescribe;
    }
    if (operands.size() == 1) {
        fail("run needs a file: a descriptor program, or an ELF executable");
    }
    return is_elf(operands[1]) ? Command::kRunBareMetal : Command::kRunProgram;
}

void check_use(const OptionSpec& spec, size_t count, Command command) {
    const auto refuse_if = [&spec, count](bool wrong, std::string_view why) {
        if (wrong && count != 0) {
            fail(fmt::format("--{} {}", spec.name, why));
        }
    };
    refuse_if(spec.scope == Scope::kBareMetal && command != Command::kRunBareMetal,
              "applies only to running an ELF file");
    refuse_if(spec.scope == Scope::kLinux && command != Command::kLinux, "applies only to linux");
    const bool saves = spec.scope == Scope::kSaving;
    refuse_if(saves && command == Command::kLinux, "cannot hold the QEMU guest");
    refuse_if(saves && command == Command::kServe, "cannot hold a libmaia application");
    refuse_if(saves && command != Command::kBoot && command != Command::kRunProgram &&
                  command != Command::kRunBareMetal,
              "applies only to boot, run and resume");
    const bool packs = command == Command::kPackImage;
    const bool reads_image = command == Command::kSignImage || command == Command::kInspectImage;
    refuse_if(spec.scope == Scope::kPacking && !packs, "applies only to image pack");
    refuse_if(spec.scope == Scope::kMakingImage && !packs && command != Command::kSignImage,
              "applies only to image pack and image sign");
    refuse_if(spec.scope == Scope::kWriting && !packs && command != Command::kSignImage &&
                  command != Command::kAsm,
              "applies only to image pack, image sign and asm");
    refuse_if(spec.scope != Scope::kAll && spec.scope != Scope::kWriting &&
                  (command == Command::kAsm || command == Command::kDisasm),
              "does not apply to asm and disasm, which run nothing");
    refuse_if(spec.scope == Scope::kSimulating && (packs || reads_image),
              "does not apply to image, which runs nothing");
    refuse_if(spec.scope != Scope::kMakingImage && spec.scope != Scope::kWriting && reads_image,
              "does not apply to an image that has been packed already");
    refuse_if(spec.scope != Scope::kAll && command == Command::kDescribe,
              "does not apply to describe, which runs nothing");
    refuse_if(spec.scope == Scope::kBooting && command == Command::kRunBareMetal,
              "does not apply to running an ELF file, which boots no firmware");
    refuse_if(!spec.repeats && count > 1, "may be given only once");
}

void read_saving_options(Words& words, Options& options) {
    options.save = words.single("save");
    if (const auto at = words.single("at")) {
        if (!options.save) {
            fail("--at needs --save FILE");
        }
        options.save_at = parse_time(*at, Place("--at"));
    }
    if (options.save || options.command == Command::kControl) {
        input_copies().keep();
    }
}

TraceOptions read_trace_options(Words& words) {
    TraceOptions trace{.timeline = words.single("trace"),
                       .register_log = words.single("register-log"),
                       .instruction_log = words.single("instruction-log"),
                       .coverage = words.single("coverage"),
                       .profile = words.single("profile"),
                       .only = words.values["trace-only"]};
    if (!trace.only.empty() && !trace.has_output()) {
        fail(
            "--trace-only needs --trace, --register-log, --instruction-log, --coverage or "
            "--profile");
    }
    if (trace.follows_instructions() && words.single("gdb")) {
        fail("--gdb cannot be combined with --instruction-log, --coverage or --profile");
    }
    return trace;
}

Options interpret(Words words, const std::vector<std::string>& arguments) {
    if (words.values.contains("help") || words.values.contains("version")) {
        return {.command = words.values.contains("help") ? Command::kHelp : Command::kVersion};
    }
    Options options{
        .command = command_of(words.operands), .operands = words.operands, .values = words.values};
    if (options.command == Command::kResume ||
        (options.command == Command::kControl && words.operands.size() > 1)) {
        // Its options are judged as those of the command that it carries on.
        return options;
    }
    for (const OptionSpec& spec : kOptions) {
        check_use(spec, words.values[std::string(spec.name)].size(), options.command);
    }
    if (options.command == Command::kLinux) {
        options.guest = read_linux_options(words, arguments);
    } else if (words.operands.size() > 1) {
        options.operand = words.operands.back();
    }
    read_image_options(words, options);
    read_saving_options(words, options);
    options.trace = read_trace_options(words);
    options.configuration = load_configuration(
        words.single("config").value_or(std::string(kDefaultPreset)), words.values["set"]);
    if (const auto config = words.single("config"); config && std::filesystem::exists(*config)) {
        options.config_file = config;
    }
    if (const auto seed = words.single("seed")) {
        options.configuration.platform.simulation.seed =
            parse_quantity(*seed, Quantity::kCount, Place("--seed"));
    }
    options.configuration.platform.simulation.shake = words.single("shake").has_value();
    options.check = words.single("check").has_value();
    if (options.check && options.command == Command::kLinux) {
        fail("--check does not apply to linux, whose own accesses to memory it cannot see");
    }
    if (options.check && words.single("save")) {
        fail("--check does not go with --save: a checkpoint holds no history of accesses");
    }
    if (const auto timeout = words.single("timeout")) {
        options.timeout = parse_time(*timeout, Place("--timeout"));
    }
    if (options.command == Command::kAsm && !words.single("output")) {
        fail("asm needs --output FILE");
    }
    options.on = words.single("on").value_or(options.on);
    options.firmware = words.values["firmware"];
    options.consoles = words.values["console"];
    options.pass_on = words.values["pass-on"];
    options.fail_on = words.values["fail-on"];
    options.stats = words.single("stats");
    options.dma_log = words.single("dma-log");
    options.pcap = words.single("pcap");
    options.cosimulation = read_cosimulation_options(words);
    options.gdb_port = read_port(words, "gdb");
    return options;
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
    return interpret(split(arguments), arguments);
}

Options parse_options(const std::vector<std::string>& operands, const OptionValues& values) {
    return interpret({operands, values}, operands);
}

OptionValues with_absolute_paths(OptionValues values) {
    for (const OptionSpec& spec : kOptions) {
        for (std::string& value : values[std::string(spec.name)]) {
            const bool is_console = spec.name == "console";
            const size_t start = is_console ? value.find('=') + 1 : 0;
            const std::string name = value.substr(start);
            if (!name.empty() && (is_console ? start != 0 && name != "stdio" && name != "pty"
                                             : spec.value.starts_with("FILE"))) {
                value = value.substr(0, start) + std::filesystem::absolute(name).string();
            }
        }
    }
    return values;
}

std::string help_text() {
    std::string lines;
    for (const OptionSpec& spec : kOptions) {
        lines +=
            fmt::format("  {:31} {}\n", fmt::format("--{} {}", spec.name, spec.value), spec.help);
    }
    return fmt::format(R"(usage: maia-vp COMMAND [OPTION...]

A virtual platform of a Maia 300 style package and its node of four XPUs.

Commands:
  boot             boot the node from ROM and print its state
  run FILE.yaml    boot, then run a descriptor program through the firmware
  run FILE.elf     run a bare-metal program on one core
  resume FILE      carry on from a checkpoint
  linux [-- COMMAND...]
                   boot a Linux guest with the driver; run the command, or a shell
  describe [PATH]  show the hierarchy, memory map, registers and parameters
  asm FILE.yaml    turn a program into binary descriptors, in --output FILE
  disasm FILE      print those as a program
  image pack       pack firmware into an image, and sign it if there is a --key
  image sign FILE  sign an image
  image inspect FILE
                   show an image, a flash file or a fuse file, or a key's hash
  update FILE      boot, then have the firmware write an image to each flash

Options:
{}  --help, --version

Cores are xpu0.dcp, xpu0.cluster1.ccp, xpu0.cluster1.tile7.tcp and so on.
In a CORE or a PATH, * matches within one component.

Exit status: 0 success; 1 the guest or firmware reported failure; 2 bad command
line or input file; 3 the platform found a fault; 4 time limit.
)",
                       lines);
}

}  // namespace maia
