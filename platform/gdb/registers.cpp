#include "platform/gdb/registers.hpp"

#include <fmt/format.h>

#include <string_view>
#include <vector>

#include "models/cpu/csr.hpp"

namespace maia::gdb {

namespace {

constexpr std::string_view kIntegerNames[]{"zero", "ra", "sp",  "gp",  "tp", "t0", "t1", "t2",
                                           "fp",   "s1", "a0",  "a1",  "a2", "a3", "a4", "a5",
                                           "a6",   "a7", "s2",  "s3",  "s4", "s5", "s6", "s7",
                                           "s8",   "s9", "s10", "s11", "t3", "t4", "t5", "t6"};

constexpr unsigned kRaRegister = 1;
constexpr unsigned kFpRegister = 8;

/// The first of `named_csrs`, which belong with the floating-point registers.
constexpr unsigned kFloatCsrs = 3;

struct NamedCsr {
    std::string name;
    riscv::Csr csr;
};

const std::vector<NamedCsr>& named_csrs() {
    static const std::vector<NamedCsr> all = [] {
        using enum riscv::Csr;
        std::vector<NamedCsr> list{{"fflags", kFflags},
                                   {"frm", kFrm},
                                   {"fcsr", kFcsr},
                                   {"mstatus", kMstatus},
                                   {"misa", kMisa},
                                   {"mie", kMie},
                                   {"mip", kMip},
                                   {"mtvec", kMtvec},
                                   {"mscratch", kMscratch},
                                   {"mepc", kMepc},
                                   {"mcause", kMcause},
                                   {"mtval", kMtval},
                                   {"mcounteren", kMcounteren},
                                   {"mcountinhibit", kMcountinhibit},
                                   {"mcycle", kMcycle},
                                   {"minstret", kMinstret},
                                   {"time", kTime},
                                   {"pmpcfg0", kPmpcfg0},
                                   {"pmpcfg2", kPmpcfg2}};
        for (unsigned entry = 0; entry < riscv::Pmp::kEntries; ++entry) {
            list.push_back({fmt::format("pmpaddr{}", entry),
                            static_cast<riscv::Csr>(static_cast<unsigned>(kPmpaddr0) + entry)});
        }
        return list;
    }();
    return all;
}

std::string xml_register(std::string_view name, unsigned number, std::string_view attributes) {
    return fmt::format(R"(<reg name="{}" bitsize="64" regnum="{}" {}/>)", name, number, attributes);
}

/// LLDB knows registers by `generic` and `dwarf_regnum`, which GDB passes over.
std::string xml_integer_registers() {
    std::string xml;
    for (unsigned number = 0; number < kPcRegister; ++number) {
        const char* const role = number == kRaRegister   ? R"(type="code_ptr" generic="ra")"
                                 : number == kSpRegister ? R"(type="data_ptr" generic="sp")"
                                 : number == kFpRegister ? R"(type="data_ptr" generic="fp")"
                                                         : R"(type="int")";
        xml += xml_register(kIntegerNames[number], number,
                            fmt::format(R"({} dwarf_regnum="{}")", role, number));
    }
    return xml + xml_register("pc", kPcRegister, R"(type="code_ptr" generic="pc")");
}

std::string xml_feature(std::string_view name, std::string_view registers) {
    return fmt::format(R"(<feature name="org.gnu.gdb.riscv.{}">{}</feature>)", name, registers);
}

}  // namespace

unsigned register_count() {
    return kFirstCsrRegister + named_csrs().size() + 1;
}

std::optional<uint16_t> csr_of(unsigned number) {
    const unsigned index = number - kFirstCsrRegister;
    return index < named_csrs().size()
               ? std::optional(static_cast<uint16_t>(named_csrs()[index].csr))
               : std::nullopt;
}

std::string target_description() {
    std::string floats;
    for (unsigned number = kFirstFloatRegister; number < kFirstCsrRegister; ++number) {
        floats += xml_register(fmt::format("f{}", number - kFirstFloatRegister), number,
                               fmt::format(R"(type="ieee_double" dwarf_regnum="{}")", number - 1));
    }
    std::string csrs;
    for (unsigned index = 0; index < named_csrs().size(); ++index) {
        (index < kFloatCsrs ? floats : csrs) +=
            xml_register(named_csrs()[index].name, kFirstCsrRegister + index, R"(type="int")");
    }
    // Without an OS ABI, GDB assumes Linux, and steps by planting breakpoints.
    return fmt::format(
        R"(<?xml version="1.0"?><target version="1.0"><architecture>riscv:rv64</architecture>)"
        "<osabi>none</osabi>{}{}{}{}</target>",
        xml_feature("cpu", xml_integer_registers()), xml_feature("fpu", floats),
        xml_feature("csr", csrs),
        xml_feature("virtual", xml_register("priv", register_count() - 1, R"(type="int")")));
}

}  // namespace maia::gdb
