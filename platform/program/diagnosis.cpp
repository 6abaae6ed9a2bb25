#include "platform/program/diagnosis.hpp"

#include <fmt/format.h>
#include <maia/regs/queue.h>
#include <maia/regs/sync.h>

#include <algorithm>

namespace maia {

namespace {

std::vector<SemaphoreUse> unmet_waits(const Program& program, const ProgramState& state,
                                      size_t queue) {
    const std::vector<Step>& steps = program.queues[queue].steps;
    const size_t current = state.queues[queue].current;
    std::vector<SemaphoreUse> waits;
    if (current < steps.size()) {
        std::ranges::copy_if(
            steps[current].waits, std::back_inserter(waits),
            [&](SemaphoreUse use) { return state.counts[use.semaphore] < use.amount; });
    }
    return waits;
}

Address add_register(Handle semaphore) {
    return maia_unit_base(maia_handle_unit(semaphore)) + MAIA_SYNC_OFFSET +
           MAIA_SYNC__ADD(maia_handle_number(semaphore));
}

}  // namespace

bool is_stuck(const Program& program, const ProgramState& state) {
    bool any_unfinished = false;
    for (size_t queue = 0; queue < program.queues.size(); ++queue) {
        if (state.queues[queue].current < program.queues[queue].steps.size()) {
            if (!state.queues[queue].is_blocked || unmet_waits(program, state, queue).empty()) {
                return false;
            }
            any_unfinished = true;
        }
    }
    return any_unfinished;
}

std::string explain_halt(const Program& program, const ProgramState& state, const Queue& queue,
                         const Step& step, const maia_completion& completion) {
    std::string cause =
        fmt::format("{}, at {:#x} in {}", maia_queue_error_text(completion.queue_error),
                    completion.address, unit_name(maia_unit_at(completion.address)));
    if (completion.queue_error == MAIA_QUEUE_ERROR_POST) {
        // Of several remote signals, the queue knows only that one was refused, and names the last.
        const SemaphoreUse* culprit = nullptr;
        for (const SemaphoreUse& use : step.signals) {
            const bool overflows = use.amount > UINT32_MAX - state.peaks[use.semaphore];
            const bool is_named =
                add_register(program.semaphores[use.semaphore].handle) == completion.address;
            if (overflows && (culprit == nullptr || is_named)) {
                culprit = &use;
            }
        }
        if (culprit != nullptr) {
            const Semaphore& semaphore = program.semaphores[culprit->semaphore];
            cause = fmt::format(
                "semaphore overflow: {} at {} reached {}, and adding {} does not fit in 32 "
                "bits",
                quote(semaphore.name), semaphore.synchronizer->name,
                state.peaks[culprit->semaphore], culprit->amount);
        }
    }
    return step.place.error(fmt::format("{} halted: {}", queue.engine->name, cause));
}

}  // namespace maia
