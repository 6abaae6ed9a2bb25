#include "platform/program/operation.hpp"

#include "models/dma/transfer.hpp"
#include "platform/program/compute_reader.hpp"
#include "platform/program/transfer_reader.hpp"

namespace maia {

std::vector<std::string_view> verbs_of(maia_engine engine) {
    if (engine == MAIA_ENGINE_DMA) {
        return {"copy", "fill", "gather", "scatter"};
    }
    std::vector<std::string_view> verbs;
    for (const ComputeKind& kind : compute_kinds()) {
        if (kind.engine() == engine) {
            verbs.push_back(kind.name);
        }
    }
    return verbs;
}

void read_operation(std::string_view verb, const YamlNode& fields, const OperandReader& operands,
                    Step& step) {
    if (const ComputeKind* kind = find_compute_kind(verb)) {
        read_computation(*kind, fields, operands, step);
    } else {
        read_transfer(verb, fields, operands, step);
    }
}

std::optional<maia_queue_error> find_operation_flaw(const maia_descriptor& descriptor,
                                                    const Location& queue) {
    return queue.engine == MAIA_ENGINE_DMA ? find_flaw(descriptor, queue.unit)
                                           : find_compute_flaw(descriptor, queue.queue_handle());
}

uint64_t bytes_written_by(const maia_descriptor& descriptor) {
    if (find_compute_kind(descriptor.opcode) == nullptr) {
        return bytes_written(descriptor);
    }
    const ComputeOperand destination = Computation(descriptor).destination;
    const auto [outer, inner, rows, columns] = destination.shape;
    return destination.type->row_bytes(columns) * rows * inner * outer;
}

}  // namespace maia
