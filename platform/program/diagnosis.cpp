#include "platform/program/diagnosis.hpp"

#include <fmt/format.h>
#include <maia/regs/queue.h>
#include <maia/regs/sync.h>

#include <algorithm>

namespace maia {

namespace {

constexpr size_t kMostSignallersNamed = 4;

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

struct Signaller {
    size_t queue;
    const Step* step;
};

/// What the program does with one semaphore.
struct Ledger {
    __uint128_t sent = 0;
    __uint128_t to_be_sent = 0;
    __uint128_t awaited = 0;         ///< By all steps, completed or not.
    Signaller last_sent{};           ///< In the order of the file.
    std::vector<Signaller> pending;  ///< The next signal of each queue that still has one.
};

std::vector<Ledger> draw_up_ledgers(const Program& program, const ProgramState& state) {
    std::vector<Ledger> ledgers(program.semaphores.size());
    for (size_t queue = 0; queue < program.queues.size(); ++queue) {
        const std::vector<Step>& steps = program.queues[queue].steps;
        for (size_t index = 0; index < steps.size(); ++index) {
            for (const auto [semaphore, amount] : steps[index].waits) {
                ledgers[semaphore].awaited += __uint128_t{amount} * steps[index].times;
            }
            for (const auto [semaphore, amount] : steps[index].signals) {
                Ledger& ledger = ledgers[semaphore];
                const uint64_t done = state.queues[queue].completions[index];
                if (done != 0) {
                    ledger.sent += __uint128_t{amount} * done;
                    ledger.last_sent = {queue, &steps[index]};
                }
                if (done < steps[index].times && amount != 0) {
                    ledger.to_be_sent += __uint128_t{amount} * (steps[index].times - done);
                    if (ledger.pending.empty() || ledger.pending.back().queue != queue) {
                        ledger.pending.push_back({queue, &steps[index]});
                    }
                }
            }
        }
    }
    return ledgers;
}

std::string explain_shortfall(const Program& program, const ProgramState& state,
                              const Ledger& ledger) {
    if (ledger.sent + ledger.to_be_sent == 0) {
        return "\n  note: nothing in the program signals it";
    }
    std::string text;
    const size_t named = std::min(ledger.pending.size(), kMostSignallersNamed);
    for (const auto& [index, step] : std::span(ledger.pending).first(named)) {
        const Queue& queue = program.queues[index];
        const SemaphoreUse wait = unmet_waits(program, state, index).front();
        text += fmt::format(
            "\n  note: {} should signal it at line {}, but is stuck at line {} waiting for {}",
            queue.engine->name, step->place.line(),
            queue.steps[state.queues[index].current].place.line(),
            quote(program.semaphores[wait.semaphore].name));
    }
    if (ledger.pending.size() > named) {
        text +=
            fmt::format("\n  note: so should {} more, all stuck", ledger.pending.size() - named);
    }
    if (ledger.pending.empty()) {
        text += fmt::format("\n  note: no signal is left to come; {} has sent its last, at line {}",
                            program.queues[ledger.last_sent.queue].engine->name,
                            ledger.last_sent.step->place.line());
    }
    if (ledger.sent + ledger.to_be_sent < ledger.awaited) {
        text += fmt::format("\n  note: the program's signals add up to {}, and its waits to {}",
                            ledger.sent + ledger.to_be_sent, ledger.awaited);
    }
    return text;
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

std::string explain_deadlock(const Program& program, const ProgramState& state, Time time) {
    const std::vector<Ledger> ledgers = draw_up_ledgers(program, state);
    std::string text = fmt::format(
        "error: {}: deadlock: every unfinished queue is waiting on a semaphore", format_time(time));
    for (size_t index = 0; index < program.queues.size(); ++index) {
        const Queue& queue = program.queues[index];
        for (const auto [number, amount] : unmet_waits(program, state, index)) {
            const Semaphore& semaphore = program.semaphores[number];
            text += fmt::format("\n{}: {} waits on {} at {}, which has the value {}; it needs {}",
                                queue.steps[state.queues[index].current].place.text(),
                                queue.engine->name, quote(semaphore.name),
                                semaphore.synchronizer->name, state.counts[number], amount);
            text += explain_shortfall(program, state, ledgers[number]);
        }
    }
    return text;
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
