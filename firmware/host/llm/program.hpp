// A schedule's lists on the device, where they repeat without the host's help.
#pragma once

#include <deque>

#include "firmware/host/llm/node.hpp"
#include "firmware/host/llm/schedule.hpp"

namespace maia::llm {

/// Closing the node is the quickest way to be rid of one, so the destructor does nothing to it.
class Program {
public:
    explicit Program(Node& node) : node_(node) {}

    /// Puts the lists in HBM and starts all but the root's, for which they wait.
    void prepare(const Schedule& schedule, uint32_t passes);

    /// Each of the root's passes is a job of its own, so that the host can tell when it ends.
    void start();

    /// Returns when one more pass has ended. Throws if any job has failed.
    void await_pass();

    /// After the last pass: waits for the jobs, and frees all.
    void finish();

    /// After an error: lets every job run to its end without waiting for any other, and frees all.
    void abandon();

private:
    void release();
    maia_status wait(maia_job_t job, uint64_t timeout_ns);

    Node& node_;
    std::optional<unsigned> first_semaphore_;
    std::vector<maia_handle_t> semaphores_;
    std::vector<uint64_t> allocations_;
    maia_handle_t root_ = 0;
    maia_descriptor root_chain_{};
    uint32_t passes_ = 0;
    std::set<maia_job_t> jobs_;
    std::deque<maia_job_t> root_jobs_;  ///< Those that have not been awaited.

    /// How long a pass is waited for before the jobs are searched for one that has failed.
    uint64_t patience_ns_ = 2'000'000;
};

}  // namespace maia::llm
