// maia-vp asm FILE.yaml --output FILE, and maia-vp disasm FILE

#include "platform/assembly/assembly.hpp"

#include <fmt/format.h>

#include "platform/cli/commands.hpp"
#include "platform/config/files.hpp"

namespace maia {

Outcome asm_command(const Options& options) {
    const Place place("--output");
    OutputFile output(*options.output, place);
    if (std::error_code error;
        std::filesystem::equivalent(*options.operand, *options.output, error)) {
        place.fail("the output would replace the program");
    }
    output.write(assemble(*options.operand, options.configuration.platform));
    output.close();
    output.commit();
    return Outcome::kSuccess;
}

Outcome disasm_command(const Options& options) {
    fmt::print("{}", disassemble(*options.operand, options.configuration.platform));
    return Outcome::kSuccess;
}

}  // namespace maia
