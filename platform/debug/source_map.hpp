// From an instruction's address to its place in the source. Free of SystemC.
#pragma once

#include <memory>
#include <string>

#include "models/common/address.hpp"
#include "platform/debug/elf_file.hpp"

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

private:
    ElfFile elf_;
    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

}  // namespace maia
