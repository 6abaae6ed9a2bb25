#include "firmware/host/llm/generator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "firmware/host/llm/errors.hpp"

namespace maia::llm {

namespace {

/// Attention's span grows by this much at a time, so that one schedule serves as many tokens.
constexpr uint32_t kSpanStep = 64;

uint32_t span_for(uint32_t positions) {
    return (positions + kSpanStep - 1) / kSpanStep * kSpanStep;
}

/// The last token is never run through the model.
uint32_t positions_needed(const Options& options) {
    return options.prompt.size() + std::max(options.steps, 1U) - 1;
}

}  // namespace

void check_request(const Model& model, const Options& options) {
    const Config& config = model.config;
    if (const uint32_t id = std::ranges::max(options.prompt); id >= config.vocabulary) {
        throw InputError("--prompt-ids: {} is not among the model's {} tokens", id,
                         config.vocabulary);
    }
    if (positions_needed(options) > config.positions) {
        throw InputError(
            "a prompt of {} and {} steps need {} positions, but the model's "
            "max_position_embeddings is {}",
            options.prompt.size(), options.steps, positions_needed(options), config.positions);
    }
}

Generator::Generator(const Model& model, const Options& options,
                     std::function<void(uint32_t)> on_token)
    : model_(model), options_(options), on_token_(std::move(on_token)), tokens_(options.prompt) {
    if (options.xpus > node_.xpus()) {
        throw InputError("--xpus is {}, but the node has {}", options.xpus, node_.xpus());
    }
}

Report Generator::run() {
    for (bool is_retry = false; !is_done(); is_retry = true) {
        const size_t tiles = count_tiles();
        try {
            if (is_retry) {
                program_.abandon();
                node_.free_all();
            }
            attempt();
        } catch (const DeviceError& error) {
            if (count_tiles() == tiles) {
                throw;
            }
            fmt::print(stderr,
                       "maia-llm: warning: a tile has died, so the model is loaded again ({})\n",
                       error.what());
        }
    }
    return report_;
}

size_t Generator::count_tiles() const {
    size_t tiles = 0;
    for (unsigned xpu = 0; xpu < options_.xpus; ++xpu) {
        tiles += node_.good_tiles(xpu).size();
    }
    return tiles;
}

bool Generator::is_done() const {
    const size_t made = tokens_.size() - options_.prompt.size();
    return made == options_.steps ||
           (made != 0 && std::ranges::count(options_.stop_ids, tokens_.back()) != 0);
}

void Generator::attempt() {
    const PlacementOptions how{options_.weights, options_.cache, options_.tiles,
                               span_for(positions_needed(options_))};
    const unsigned ranks = options_.splits ? options_.xpus / 2 : options_.xpus;
    std::vector<Placement> placements;
    measure(report_.load, [&] {
        for (unsigned xpu = 0; xpu < options_.xpus; xpu += ranks) {
            placements.emplace_back(node_, model_, Share{xpu, ranks}, how);
        }
    });
    const Placement& first = placements.front();
    const Placement& last = placements.back();
    prefill(first);
    if (options_.splits && !is_done()) {
        std::set<uint64_t> buffers = first.buffers();
        buffers.insert(last.buffers().begin(), last.buffers().end());
        execute(schedule_handover(first, last, tokens_.size() - 1, buffers), 1, report_.handover,
                [] { return true; });
    }
    decode(last);
}

/// Whole batches, as far as each span allows, and then the last tokens, which predict one more.
void Generator::prefill(const Placement& placement) {
    std::vector<Token> known(tokens_.size());
    std::ranges::transform(tokens_, known.begin(), [](uint32_t id) { return Token{.id = id}; });
    node_.write(placement.tokens().address, known);
    const uint32_t batch = placement.batch();
    const uint32_t length = tokens_.size();
    const uint32_t last = (length - 1) / batch * batch;
    for (uint32_t position = 0; position < last; position += kSpanStep) {
        run_passes(placement, {.tokens = batch}, position,
                   std::min(kSpanStep, last - position) / batch, report_.prefill);
    }
    run_passes(placement, {.tokens = length - last, .predicts = true}, last, 1, report_.prefill);
}

void Generator::decode(const Placement& placement) {
    while (!is_done()) {
        const uint32_t position = tokens_.size() - 1;
        const uint32_t end = std::min(span_for(position + 1), positions_needed(options_));
        run_passes(placement, {.predicts = true}, position, end - position, report_.decode);
    }
}

void Generator::run_passes(const Placement& placement, PassShape shape, uint32_t position,
                           uint32_t passes, Phase& phase) {
    shape.span = span_for(position + passes * shape.tokens);
    std::vector<uint32_t> positions(shape.tokens);
    std::iota(positions.begin(), positions.end(), position);
    for (const Rank& rank : placement.ranks()) {
        node_.write(maia_sram_base(rank.hub()) + placement.sram().positions, positions);
    }
    execute(schedule_pass(placement, shape), passes, phase, [&] {
        phase.tokens += shape.tokens;
        if (shape.predicts) {
            on_token_(tokens_.emplace_back(read_next_id(placement)));
        }
        return !is_done();
    });
}

/// The TVP ranks a NaN above any number, so the chosen logit is finite only if none is NaN.
uint32_t Generator::read_next_id(const Placement& placement) {
    Token token;
    node_.read(placement.tokens().address + tokens_.size() * sizeof token, &token, sizeof token);
    if (!std::isfinite(token.logit)) {
        throw InputError("{}: a logit for position {} is {}; the weights may be damaged",
                         options_.model.string(), tokens_.size(), token.logit);
    }
    return token.id;
}

/// The time is that of the passes alone, without that of setting them up. If `after_pass` returns
/// false, the rest are left for the node's closing to cancel.
void Generator::execute(const Schedule& schedule, uint32_t passes, Phase& phase,
                        const std::function<bool()>& after_pass) {
    const uint64_t host_bytes = node_.host_bytes();
    program_.prepare(schedule, passes);
    phase.bytes.host += node_.host_bytes() - host_bytes;
    bool goes_on = true;
    measure(phase, [&] {
        program_.start();
        for (uint32_t pass = 0; pass < passes && goes_on; ++pass) {
            program_.await_pass();
            phase.bytes += schedule.traffic();
            goes_on = after_pass();
        }
    });
    if (goes_on) {
        program_.finish();
    }
}

void Generator::measure(Phase& phase, const std::function<void()>& work) {
    const uint64_t start_ns = node_.info(0).time_ns;
    const uint64_t host_bytes = node_.host_bytes();
    const auto account = [&] {
        phase.time_ns += node_.info(0).time_ns - start_ns;
        phase.bytes.host += node_.host_bytes() - host_bytes;
    };
    try {
        work();
    } catch (const DeviceError&) {
        account();
        throw;
    }
    account();
}

}  // namespace maia::llm
