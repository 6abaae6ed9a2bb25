// The engine of word_dma.sv as an ordinary TLM-2.0 model. Its last line makes it a plug-in, and
// `save` and `restore` let it take part in checkpoints.

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <maia/tlm_plugin.hpp>
#include <systemc>

#include "word_dma.h"

class WordDma : public sc_core::sc_module, public maia::Savable {
public:
    tlm_utils::simple_target_socket<WordDma> registers{"registers"};
    tlm_utils::simple_initiator_socket<WordDma> memory{"memory"};
    sc_core::sc_in<bool> rst_n{"rst_n"};
    sc_core::sc_out<bool> irq{"irq"};

    SC_HAS_PROCESS(WordDma);

    explicit WordDma(const sc_core::sc_module_name& name) : sc_module(name) {
        registers.register_b_transport(this, &WordDma::access);
        SC_THREAD(run);
        async_reset_signal_is(rst_n, false);
    }

    std::string save() const override {
        return {reinterpret_cast<const char*>(&state_), sizeof state_};
    }

    void restore(const std::string& saved) override {
        saved.copy(reinterpret_cast<char*>(&state_), sizeof state_);
        set_status(state_.status);
        if (state_.status == WORD_DMA_BUSY) {
            due_.notify(sc_core::sc_time::from_value(state_.due_at) - sc_core::sc_time_stamp());
        }
    }

private:
    static constexpr uint32_t kBurstBytes = 64;
    static constexpr uint32_t kPageBytes = 4096;

    /// All that changes. The thread keeps nothing on its stack while it waits.
    struct State {
        uint32_t source = 0;
        uint32_t destination = 0;
        uint32_t bytes = 0;
        uint32_t status = 0;
        uint32_t buffered = 0;  ///< Bytes that have been read, and are yet to be written.
        uint32_t has_failed = 0;
        uint64_t due_at = 0;
        std::array<unsigned char, kBurstBytes> buffer{};
    };

    void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
        const uint64_t offset = payload.get_address();
        if (offset > WORD_DMA_STATUS || offset % 4 != 0 || payload.get_data_length() != 4 ||
            (payload.is_write() && state_.status == WORD_DMA_BUSY)) {
            payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
            return;
        }
        uint32_t value = 0;
        if (payload.is_read()) {
            value =
                std::array{WORD_DMA_IDENTITY, state_.source, state_.destination, state_.bytes, 0U,
                           state_.status}[offset / 4];
            std::memcpy(payload.get_data_ptr(), &value, sizeof value);
        } else {
            std::memcpy(&value, payload.get_data_ptr(), sizeof value);
            write(offset, value);
        }
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    void write(uint64_t offset, uint32_t value) {
        switch (offset) {
            case WORD_DMA_SOURCE: state_.source = value; break;
            case WORD_DMA_DESTINATION: state_.destination = value; break;
            case WORD_DMA_BYTES: state_.bytes = value; break;
            case WORD_DMA_STATUS: set_status(0); break;
            case WORD_DMA_START:
                set_status(WORD_DMA_BUSY);
                state_.has_failed = (state_.source | state_.destination | state_.bytes) % 4;
                step_after(sc_core::SC_ZERO_TIME);
                break;
            default: break;
        }
    }

    void set_status(uint32_t status) {
        state_.status = status;
        irq.write((status & WORD_DMA_DONE) != 0);
    }

    /// A reset starts it again from the top.
    void run() {
        state_ = {};
        due_.cancel();
        set_status(0);
        for (;;) {
            wait(due_);
            step();
        }
    }

    void step() {
        if (state_.has_failed != 0 || state_.bytes == 0) {
            state_.buffered = 0;
            set_status(state_.has_failed != 0 ? WORD_DMA_DONE | WORD_DMA_FAILED : WORD_DMA_DONE);
        } else if (state_.buffered == 0) {
            state_.buffered =
                std::min({state_.bytes, kBurstBytes, kPageBytes - state_.source % kPageBytes,
                          kPageBytes - state_.destination % kPageBytes});
            move(tlm::TLM_READ_COMMAND, state_.source);
        } else {
            move(tlm::TLM_WRITE_COMMAND, state_.destination);
            state_.source += state_.buffered;
            state_.destination += state_.buffered;
            state_.bytes -= state_.buffered;
            state_.buffered = 0;
        }
    }

    void move(tlm::tlm_command command, uint32_t address) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(address);
        payload.set_data_ptr(state_.buffer.data());
        payload.set_data_length(state_.buffered);
        payload.set_streaming_width(state_.buffered);
        sc_core::sc_time delay;
        memory->b_transport(payload, delay);
        state_.has_failed = payload.is_response_ok() ? 0 : 1;
        step_after(delay);
    }

    void step_after(const sc_core::sc_time& delay) {
        state_.due_at = (sc_core::sc_time_stamp() + delay).value();
        due_.notify(delay);
    }

    State state_;
    sc_core::sc_event due_;
};

MAIA_TLM_PLUGIN(WordDma);
