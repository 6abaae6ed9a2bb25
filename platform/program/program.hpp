// A descriptor program that has passed every check, with each `*` expanded. Free of SystemC.
#pragma once

#include <maia/command.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "models/numerics/scalar_type.hpp"
#include "platform/config/files.hpp"
#include "platform/program/locations.hpp"
#include "platform/program/view.hpp"

namespace maia {

/// Buffers, and steps, counted once for every place that a `*` gives them.
constexpr size_t kMaxBuffers = 100'000;
constexpr size_t kMaxSteps = 1'000'000;

/// On each device's synchronizer, the last of the user's semaphores starts the queues together.
constexpr unsigned kGateSemaphore = MAIA_USER_SEMAPHORES - 1;

/// A buffer's bytes, from a file. The instances of one declaration share them.
struct Contents {
    std::filesystem::path file;
    Place place;
    std::string bytes;
};

struct Buffer {
    std::string name;
    Place place;
    const Location* memory = nullptr;
    Shape shape;
    const ScalarType* type = nullptr;

    std::shared_ptr<const Contents> initial;
    std::shared_ptr<const Contents> expected;
    std::shared_ptr<OutputFile> output;

    uint64_t size() const { return element_count(shape) * type->size; }
};

struct Semaphore {
    std::string name;
    const Location* synchronizer = nullptr;
    Handle handle = 0;
};

struct SemaphoreUse {
    size_t semaphore;  ///< An index into the program's.
    uint32_t amount;
};

struct Operand {
    size_t buffer;  ///< An index into the program's.
    View view;
};

struct Copy {
    Operand from;  ///< Permuted, so of the same shape as `to`.
    Operand to;
};

struct Fill {
    Operand to;
    uint32_t pattern;
};

struct Step {
    /// A step with no operation only waits and signals.
    using Operation = std::variant<std::monostate, Copy, Fill>;

    Place place;
    Operation operation;
    std::vector<SemaphoreUse> waits;  ///< No semaphore is here twice.
    std::vector<SemaphoreUse> signals;
};

struct Queue {
    const Location* engine = nullptr;
    Place place;
    std::vector<Step> steps;  ///< At least one.

    Handle handle() const { return maia_handle(engine->unit, MAIA_ENGINE_DMA); }
};

struct Program {
    std::unique_ptr<const Locations> locations;  ///< What the rest points into.
    std::vector<Buffer> buffers;
    std::vector<Semaphore> semaphores;
    std::vector<Queue> queues;
};

/// Reads a program and the files that it names. Throws InputError.
Program read_program(const std::filesystem::path& file, const PlatformConfig& config);

}  // namespace maia
