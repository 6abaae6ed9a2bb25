// What each command does. Each checks all its input, and throws InputError, before it changes a
// file.
#pragma once

#include "platform/cli/options.hpp"
#include "platform/node/simulation.hpp"

namespace maia {

Outcome asm_command(const Options& options);
Outcome disasm_command(const Options& options);
Outcome boot_command(const Options& options);
Outcome run_program_command(const Options& options);
Outcome run_bare_metal_command(const Options& options);
Outcome describe_command(const Options& options);
Outcome update_command(const Options& options);
Outcome pack_image_command(const Options& options);
Outcome sign_image_command(const Options& options);
Outcome inspect_image_command(const Options& options);

/// Returns the status of the guest's command, which may be any.
Outcome linux_command(const Options& options);

/// Not for users: libmaia starts this.
Outcome serve_command(const Options& options);

/// Nor this: the Python package starts it, from power-on or with a checkpoint as its operand.
Outcome control_command(const Options& typed);

}  // namespace maia
