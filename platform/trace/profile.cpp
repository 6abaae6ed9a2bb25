#include "platform/trace/profile.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

namespace maia::trace {

namespace {

/// A stack that has been overwritten may lead round in circles.
constexpr size_t kDeepestStack = 128;

/// "hbm_start" for "hbm.c:88 (hbm_start)".
std::string_view function_in(std::string_view place) {
    const size_t open = place.rfind('(');
    return place.ends_with(')') ? place.substr(open + 1, place.size() - open - 2) : place;
}

/// The innermost first.
std::vector<std::string_view> functions_under_way(Core& core, std::span<Program* const> programs) {
    const ReadStack read = [&core](Address address) -> std::optional<uint64_t> {
        std::array<uint8_t, sizeof(uint64_t)> bytes{};
        return peek(core, address, bytes) ? std::optional(std::bit_cast<uint64_t>(bytes))
                                          : std::nullopt;
    };
    std::optional<StackFrame> frame = StackFrame{.pc = core.pc()};
    std::copy_n(core.registers().x.begin(), frame->x.size(), frame->x.begin());
    std::vector<std::string_view> functions;
    for (size_t depth = 0; frame && depth < kDeepestStack; ++depth) {
        Program* program = program_at(programs, frame->pc);
        if (program == nullptr) {
            break;
        }
        std::ranges::transform(program->places_at(frame->pc), std::back_inserter(functions),
                               function_in);
        frame = program->map().caller_of(*frame, read);
    }
    return functions;
}

}  // namespace

void Profile::sample(Core& core, std::span<Program* const> programs, uint64_t cycles) {
    const std::string& name = core.bus.initiator.name;
    std::string stack = name.substr(name.rfind('.') + 1);
    std::vector<std::string_view> functions = functions_under_way(core, programs);
    if (functions.empty()) {
        functions.emplace_back("[unknown]");
    }
    for (const std::string_view function : std::views::reverse(functions)) {
        stack += ';';
        stack += function;
    }
    cycles_[stack] += cycles;
}

void Profile::write(LogFile& file) const {
    for (const auto& [stack, cycles] : cycles_) {
        file.print("{} {}\n", stack, cycles);
    }
}

}  // namespace maia::trace
