// What injected faults do to the packets that a NIC receives. Free of SystemC.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/common/injection.hpp"
#include "models/common/random.hpp"
#include "models/network/packet.hpp"

namespace maia {

class Impairments {
public:
    /// The most that a reordered packet is held back.
    static constexpr Time kLongestDelay = 2us;

    struct Fate {
        bool lost = false;
        bool fails_icrc = false;
        Time delay{};
    };

    explicit Impairments(std::string_view path) : random_(path) {}

    /// For the three packet faults.
    void begin(const Injection& fault, Time start);

    Fate fate_of(const Packet& packet, Time arrival);

    void declare_state(State& state);

private:
    struct Chance {
        uint64_t odds = 0;  ///< In 2^32.
        Time until{};

        void declare_state(State& state);
    };

    /// Where faults of one kind overlap, the worst counts.
    bool strikes(const std::vector<Chance>& chances, Time time);

    Random random_;
    std::vector<Chance> loss_;
    std::vector<Chance> corruption_;
    std::vector<Chance> reordering_;
};

}  // namespace maia
