#include "platform/program/execution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "models/common/scheduler.hpp"
#include "platform/host/builtin_host.hpp"
#include "platform/host/bytes.hpp"
#include "platform/program/lowering.hpp"
#include "platform/program/monitor.hpp"

namespace maia {

namespace {

struct Submission {
    Driver* driver;
    Handle handle;
    Job job;
    const Queue* queue;  ///< Null for a job with none of the program's steps.
};

using Submissions = std::vector<Submission>;

class Execution {
public:
    Execution(const Program& program, std::span<const Address> addresses, BuiltinHost& host,
              const PlatformConfig& config, ProgramReport& report)
        : program_(program),
          addresses_(addresses),
          host_(host),
          config_(config),
          monitor_(program, report) {}

    void run() {
        std::map<unsigned, std::vector<const Queue*>> by_xpu;
        for (const Queue& queue : program_.queues) {
            by_xpu[maia_unit_xpu(queue.engine->unit)].push_back(&queue);
        }
        for (const auto& [xpu, queues] : by_xpu) {
            prepare_xpu(xpu, queues);
        }
        start(gated_);
        start(roll_calls_);
        await(roll_calls_);
        let_firmware_settle();
        start(openers_);
        gated_.insert(gated_.end(), openers_.begin(), openers_.end());
        await(gated_);
    }

private:
    void prepare_xpu(unsigned xpu, const std::vector<const Queue*>& queues) {
        const Handle gatekeeper = maia_handle(maia_device_unit(xpu), MAIA_ENGINE_DMA);
        const Queue* own_steps = nullptr;
        unsigned others = 0;
        for (const Queue* queue : queues) {
            if (queue->handle() == gatekeeper) {
                own_steps = queue;
            } else {
                gated_.push_back(prepare(queue->handle(), arrive_at_gate(xpu), queue));
                ++others;
            }
        }
        roll_calls_.push_back(prepare(gatekeeper, {await_arrivals(xpu, others)}, nullptr));
        openers_.push_back(prepare(gatekeeper, open_gate(xpu, others), own_steps));
    }

    Submission prepare(Handle handle, DescriptorList list, const Queue* queue) const {
        Driver& driver = host_.device(maia_unit_xpu(maia_handle_unit(handle)));
        if (queue != nullptr) {
            const auto [outer, repeated] = lower(program_, *queue, addresses_);
            list.insert(list.end(), outer.begin(), outer.end());
            if (queue->repeated) {
                driver.write(addresses_[*queue->repeated], bytes_of(std::span(repeated)));
            }
        }
        return {&driver, handle, driver.prepare(handle, list), queue};
    }

    static void start(const Submissions& submissions) {
        for (const Submission& submission : submissions) {
            submission.driver->start(submission.job);
        }
    }

    /// A DCP that is still busy with the roll call would open its gate later than the others.
    void let_firmware_settle() const {
        constexpr uint64_t kCycles = 10'000;
        const Time pause =
            config_.xpu.device.core.clock.cycles(kCycles) + 4 * config_.xpu.pcie.latency;
        host_.wait_until([] { return false; }, now() + pause);
    }

    /// Whether all have completed. A failure ends the run, even in a job that is not awaited yet.
    bool have_completed(const Submissions& awaited) const {
        for (const Submissions* submissions : {&gated_, &awaited}) {
            for (const Submission& submission : *submissions) {
                const auto completion = submission.driver->poll(submission.job);
                if (completion && completion->status != MAIA_COMPLETION_DONE) {
                    throw RunEnded(Outcome::kGuestFailure,
                                   explain_failure(submission, *completion));
                }
            }
        }
        return std::ranges::all_of(awaited, has_completed);
    }

    static bool has_completed(const Submission& submission) {
        return submission.driver->poll(submission.job).has_value();
    }

    std::string explain_failure(const Submission& submission,
                                const maia_completion& completion) const {
        const Queue* queue = submission.queue;
        if (queue == nullptr) {
            return Place().error(describe_failure(completion));
        }
        const std::optional<size_t> step = step_of(*queue, completion.tag);
        return step && completion.status == MAIA_COMPLETION_HALTED
                   ? explain_halt(program_, monitor_.state(), *queue, queue->steps[*step],
                                  completion)
                   : queue->place.error(describe_failure(completion));
    }

    void await(const Submissions& awaited) const {
        const Time since = now();
        // Firmware gets as long to pass on a job, or its completion, as it had to boot.
        const Time patience = config_.deadlock_after + config_.host.boot_timeout;
        Time deadline = since + config_.deadlock_after;
        while (!host_.wait_until([&] { return have_completed(awaited); }, deadline)) {
            const Time still = now() - std::clamp(monitor_.last_change(), since, now());
            if (still < config_.deadlock_after) {
                deadline = now() + config_.deadlock_after - still;
            } else if (is_stuck(program_, monitor_.state())) {
                throw RunEnded(Outcome::kPlatformFault,
                               explain_deadlock(program_, monitor_.state(), now()));
            } else if (still >= patience && !monitor_.is_active()) {
                throw RunEnded(Outcome::kPlatformFault, explain_silence(awaited, still));
            } else {
                deadline = now() + config_.deadlock_after;
            }
        }
    }

    static std::string explain_silence(const Submissions& awaited, Time still) {
        const Submission& late = *std::ranges::find_if_not(awaited, has_completed);
        return fmt::format(
            "error: {}: deadlock: no descriptor has moved for {}, and the firmware of xpu{} has "
            "not "
            "completed the program's jobs",
            format_time(now()), format_time(still), maia_unit_xpu(maia_handle_unit(late.handle)));
    }

    const Program& program_;
    std::span<const Address> addresses_;
    BuiltinHost& host_;
    const PlatformConfig& config_;
    ProgramMonitor monitor_;
    Submissions gated_;
    Submissions roll_calls_;
    Submissions openers_;
};

}  // namespace

void execute(const Program& program, std::span<const Address> addresses, BuiltinHost& host,
             const PlatformConfig& config, ProgramReport& report) {
    Execution(program, addresses, host, config, report).run();
}

}  // namespace maia
