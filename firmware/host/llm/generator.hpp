// Greedy generation: loads the model, prefills the prompt, and decodes.
#pragma once

#include <functional>

#include "firmware/host/llm/forward.hpp"
#include "firmware/host/llm/options.hpp"
#include "firmware/host/llm/program.hpp"
#include "firmware/host/llm/report.hpp"

namespace maia::llm {

/// Throws unless the model has the prompt's tokens, and positions enough.
void check_request(const Model& model, const Options& options);

class Generator {
public:
    Generator(const Model& model, const Options& options, std::function<void(uint32_t)> on_token);

    /// If a tile dies it loads the model again on those that are left, and goes on from the same
    /// token.
    Report run();

private:
    void attempt();
    void prefill(const Placement& placement);
    void decode(const Placement& placement);
    void run_passes(const Placement& placement, PassShape shape, uint32_t position, uint32_t passes,
                    Phase& phase);
    uint32_t read_next_id(const Placement& placement);
    void execute(const Schedule& schedule, uint32_t passes, Phase& phase,
                 const std::function<bool()>& after_pass);
    void measure(Phase& phase, const std::function<void()>& work);
    bool is_done() const;
    size_t count_tiles() const;

    const Model& model_;
    const Options& options_;
    std::function<void(uint32_t)> on_token_;
    Node node_;
    Program program_{node_};
    std::vector<uint32_t> tokens_;
    Report report_;
};

}  // namespace maia::llm
