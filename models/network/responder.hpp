// The half of the transport that checks other XPUs' requests, carries each out once, and answers.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "models/common/bus_master.hpp"
#include "models/common/timed_queue.hpp"
#include "models/network/connection.hpp"
#include "models/network/sprayer.hpp"

namespace maia {

class Responder {
public:
    Responder(regs::Transport& regs, const Sprayer& sprayer, BusMaster& bus)
        : regs_(regs), sprayer_(sprayer), bus_(bus) {}

    /// Reserves the request's way to its memory. It takes effect when it has got there.
    void receive(Packet&& request);

    /// Call `carry_out_due` then.
    Time next_due() const { return landing_.next_due(); }
    void carry_out_due();

    void declare_state(State& state);

private:
    /// Which requests of a connection have been carried out.
    class History {
    public:
        uint64_t connection = 0;
        unsigned next_port = 0;

        bool has(uint64_t sequence) const;
        void add(uint64_t sequence);
        void declare_state(State& state);

    private:
        static constexpr uint64_t kSpan = Connection::kSequenceWindow;

        std::array<bool, kSpan> done_{};  ///< Of the kSpan before `end_`, by sequence modulo kSpan.
        uint64_t end_ = 0;
    };

    bool admits(const Packet& request) const;
    void carry_out(const Packet& request);
    Response write(const Packet& request);
    void answer(const Packet& request, Packet::Syndrome syndrome, SharedBytes data,
                unsigned& next_port);

    regs::Transport& regs_;
    const Sprayer& sprayer_;
    BusMaster& bus_;

    TimedQueue<Packet> landing_;
    std::map<std::pair<uint16_t, Handle>, History> histories_;  ///< By XPU and queue.
    unsigned next_refusal_port_ = 0;
};

}  // namespace maia
