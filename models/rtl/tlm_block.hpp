// Somebody else's SystemC module, whose sockets and ports are found by their names.
#pragma once

#include <maia/tlm_plugin.hpp>

#include "models/rtl/block.hpp"

namespace maia {

/// Throws BindError.
std::unique_ptr<Block> make_tlm_block(const char* name, const TlmTable& table,
                                      const BlockSpec& spec, const Initiator& who);

}  // namespace maia
