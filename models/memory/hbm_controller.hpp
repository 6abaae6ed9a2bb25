// The controller of one HBM4 stack: its start-up sequence, and the time that accesses take.
// It leaves out banks, refresh and ECC. The region holds the data.
#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <optional>
#include <string>

#include "models/common/channel.hpp"
#include "models/common/peripheral.hpp"
#include "models/common/random.hpp"
#include "models/memory/config.hpp"
#include "regs/hbm_controller.hpp"

namespace maia {

class HbmController : public Peripheral<regs::HbmController> {
public:
    /// Admits or refuses an access to the stack and charges for it, but moves no data.
    tlm_utils::simple_target_socket<HbmController> accesses{"accesses"};

    Output<bool> enabled;
    PulseOut<> erase;

    HbmController(const sc_module_name& name, const HbmConfig& config);

    void declare_state(State& state) override;

private:
    /// A step that software has left out.
    struct Omission {
        std::string why;
        std::string note;
    };

    void drive_outputs() override;
    void serve(Payload& payload, sc_core::sc_time& delay);

    void change_control();
    std::optional<Omission> omission_before(unsigned step) const;
    void begin(unsigned step);
    void finish_step();

    HbmConfig config_;
    Channel channel_;
    Random random_;
    Timer step_end_{*this, "step_end"};
    unsigned steps_taken_ = 0;
    Time last_step_at_{};
};

}  // namespace maia
