// maia-llm: greedy generation with a Llama model on the node's tiles. See docs/llm.md.

#include <cstdio>
#include <system_error>

#include "firmware/host/llm/errors.hpp"
#include "firmware/host/llm/generator.hpp"

namespace {

using namespace maia::llm;

enum ExitStatus : uint8_t { kSuccess, kFailure, kBadInput };

/// At once, so that whoever reads it can show each token as it comes.
void print(const std::string& text) {
    if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) == EOF) {
        throw std::system_error(errno, std::generic_category(), "cannot write standard output");
    }
}

void generate(const Options& options) {
    const Model model(options.model);
    check_request(model, options);
    const char* separator = "";
    const Report report = Generator(model, options, [&separator](uint32_t token) {
                              print(fmt::format("{}{}", std::exchange(separator, ","), token));
                          }).run();
    print("\n");
    std::fputs(tabulate(report).c_str(), stderr);
}

ExitStatus fail(ExitStatus status, const std::exception& error) {
    std::fprintf(stderr, "maia-llm: error: %s\n", error.what());
    return status;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (const auto options = parse_options(argc, argv)) {
            generate(*options);
        }
        return kSuccess;
    } catch (const InputError& error) {
        return fail(kBadInput, error);
    } catch (const std::filesystem::filesystem_error& error) {
        return fail(kBadInput, error);
    } catch (const std::exception& error) {
        return fail(kFailure, error);
    }
}
