#include "models/peripherals/finisher.hpp"

#include <algorithm>

#include "models/common/events.hpp"
#include "models/common/probe.hpp"

namespace maia {

Finisher::Finisher(const sc_module_name& name, Unit core)
    : Peripheral(name, StrayAccess::kIgnore), core_(core) {
    regs.finish.on_write([this] { finish(); });
}

void Finisher::finish() {
    switch (regs.finish.action()) {
        case MAIA_FINISH_PASS: emit(GuestExit{access_time(), core_, 0}); break;
        case MAIA_FINISH_FAIL:
            emit(GuestExit{access_time(), core_, std::max(regs.finish.code(), 1U)});
            break;
        case MAIA_FINISH_RESTART: restart.pulse(access_time()); break;
        default: break;
    }
}

}  // namespace maia
