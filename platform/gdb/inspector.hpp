// A core's registers and its view of memory. Reading takes no time and has no side effects.
#pragma once

#include <string>
#include <string_view>

#include "models/cpu/core.hpp"
#include "platform/gdb/debuggee.hpp"
#include "platform/node/node.hpp"

namespace maia::gdb {

Activity activity_of(const Core& core);

/// `number` is below `register_count`.
uint64_t read_register(Core& core, unsigned number);

/// False if the register is read-only, or the core cannot run. Moving the program counter wakes it.
bool write_register(Core& core, unsigned number, uint64_t value);

/// The core's private system and the whole global space, whether or not that is within its reach.
/// It stops at the first byte that cannot be read.
std::string read_memory(Node& node, Core& core, Address address, uint64_t size);

bool write_memory(Node& node, Core& core, Address address, std::string_view bytes);

}  // namespace maia::gdb
