// Carries what users type from the consoles' ports to the cores' UARTs.
//
// It looks for input at multiples of a fixed simulated interval, so input that is there from the
// start gives the same run every time. It never keeps an idle simulation going.
#pragma once

#include <optional>
#include <vector>

#include "models/common/probe.hpp"
#include "models/common/scheduler.hpp"
#include "models/peripherals/uart.hpp"
#include "platform/report/console_port.hpp"

namespace maia {

class ConsoleInput {
public:
    static constexpr Time kInterval = 100us;

    /// Each of the UARTs gets all of the port's input.
    void connect(ConsolePort& port, std::vector<Uart*> uarts);

    /// For when nothing is left to simulate. Waits until input arrives or ends, or a signal comes,
    /// and returns true; or returns false at once if no input could interrupt any core.
    bool wait();

private:
    struct Feed {
        ConsolePort* port;
        std::vector<Uart*> uarts;
    };

    void look_soon();
    void deliver();

    std::vector<Feed> feeds_;
    Timer look_{"~console"};
    std::optional<Listener<TimersDue>> activity_;
};

}  // namespace maia
