// From an instruction's address to its place in the source. Free of SystemC.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/common/address.hpp"
#include "platform/debug/elf_file.hpp"
#include "platform/debug/unwinder.hpp"

struct Dwarf;

namespace maia {

/// It reads no debugging information until it is first asked.
class SourceMap {
public:
    explicit SourceMap(ElfFile elf);

    const ElfFile& elf() const { return elf_; }

    /// "hbm.c:88 (hbm_start)"; without debugging information "0x80000124 (hbm_start)"; and empty
    /// for an address that the file knows nothing of. Code that was inlined from a header, as
    /// register accessors are, counts as the line that called it.
    std::string locate(Address pc);

    /// That place, if there is one, and then each call that was inlined on the way to it.
    std::vector<std::string> locate_with_callers(Address pc);

    /// See `unwind`.
    std::optional<StackFrame> caller_of(const StackFrame& frame, const ReadStack& read);

private:
    Dwarf* dwarf();

    ElfFile elf_;
    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

}  // namespace maia
