// Verilator's runtime as one unit, changed so that it neither prints nor ends the process.

#include "rtl_runtime.hpp"

#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP

#include <cstdarg>

#include "verilated.cpp"
#include "verilated_dpi.cpp"
#include "verilated_save.cpp"
#include "verilated_threads.cpp"
#include "verilated_vcd_c.cpp"

namespace maia::rtl_runtime {

namespace {

RtlWriter the_printer = nullptr;

/// The first cause is the one that counts.
void fail(const std::string& cause) {
    if (failure.empty()) {
        failure = cause;
    }
}

void fail_at(const char* file, int line, const std::string& cause) {
    const bool has_place = file != nullptr && *file != '\0';
    fail(has_place ? std::string(file) + ":" + std::to_string(line) + ": " + cause : cause);
}

}  // namespace

std::string failure;

VerilatedContext& context(RtlWriter printer) {
    static VerilatedContext* const shared = [] {
        auto* made = new VerilatedContext;
        made->threads(1);
        made->traceEverOn(true);
        made->commandArgs(0, static_cast<const char**>(nullptr));
        return made;
    }();
    the_printer = printer;
    return *shared;
}

int print(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char* buffer = nullptr;
    const int size = vasprintf(&buffer, format, arguments);
    va_end(arguments);
    if (size < 0) {
        return size;
    }
    const std::string text(buffer, size);
    std::free(buffer);

    // $fatal, $error and a failed assertion print their message, and then stop.
    for (const std::string mark : {"] %Error: ", "] %Fatal: "}) {
        if (const size_t found = text.find(mark); found != std::string::npos) {
            const size_t start = found + mark.size();
            fail(text.substr(start, text.find_last_not_of('\n') + 1 - start));
            return size;
        }
    }
    the_printer(nullptr, text.data(), text.size());
    return size;
}

}  // namespace maia::rtl_runtime

void vl_stop(const char* file, int line, const char* /*scope*/) {
    maia::rtl_runtime::fail_at(file, line, "$stop");
}

void vl_finish(const char* file, int line, const char* /*scope*/) {
    maia::rtl_runtime::fail_at(file, line, "$finish");
}

void vl_fatal(const char* file, int line, const char* /*scope*/, const char* cause) {
    maia::rtl_runtime::fail_at(file, line, cause);
    throw maia::rtl_runtime::Abort{};
}
