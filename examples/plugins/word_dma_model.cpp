// The engine of word_dma.sv as an ordinary TLM-2.0 model. Only its last line knows of maia-vp.

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <maia/tlm_plugin.hpp>
#include <systemc>

#include "word_dma.h"

class WordDma : public sc_core::sc_module {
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

private:
    static constexpr uint32_t kBurstBytes = 64;
    static constexpr uint32_t kPageBytes = 4096;

    void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
        const uint64_t offset = payload.get_address();
        if (offset > WORD_DMA_STATUS || offset % 4 != 0 || payload.get_data_length() != 4 ||
            (payload.is_write() && status_ == WORD_DMA_BUSY)) {
            payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
            return;
        }
        uint32_t value = 0;
        if (payload.is_read()) {
            value = std::array{
                WORD_DMA_IDENTITY, source_, destination_, bytes_, 0U, status_}[offset / 4];
            std::memcpy(payload.get_data_ptr(), &value, sizeof value);
        } else {
            std::memcpy(&value, payload.get_data_ptr(), sizeof value);
            write(offset, value);
        }
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    void write(uint64_t offset, uint32_t value) {
        switch (offset) {
            case WORD_DMA_SOURCE: source_ = value; break;
            case WORD_DMA_DESTINATION: destination_ = value; break;
            case WORD_DMA_BYTES: bytes_ = value; break;
            case WORD_DMA_STATUS: set_status(0); break;
            case WORD_DMA_START:
                set_status(WORD_DMA_BUSY);
                started_.notify(sc_core::SC_ZERO_TIME);
                break;
            default: break;
        }
    }

    void set_status(uint32_t status) {
        status_ = status;
        irq.write((status & WORD_DMA_DONE) != 0);
    }

    /// A reset starts it again from the top.
    void run() {
        source_ = destination_ = bytes_ = 0;
        set_status(0);
        for (;;) {
            wait(started_);
            set_status(copy() ? WORD_DMA_DONE : WORD_DMA_DONE | WORD_DMA_FAILED);
        }
    }

    bool copy() {
        bool is_well = (source_ | destination_ | bytes_) % 4 == 0;
        while (is_well && bytes_ != 0) {
            const uint32_t size = std::min({bytes_, kBurstBytes, kPageBytes - source_ % kPageBytes,
                                            kPageBytes - destination_ % kPageBytes});
            if (!move(tlm::TLM_READ_COMMAND, source_, size)) {
                return false;
            }
            is_well = move(tlm::TLM_WRITE_COMMAND, destination_, size);
            source_ += size;
            destination_ += size;
            bytes_ -= size;
        }
        return is_well;
    }

    bool move(tlm::tlm_command command, uint32_t address, uint32_t size) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(address);
        payload.set_data_ptr(buffer_.data());
        payload.set_data_length(size);
        payload.set_streaming_width(size);
        sc_core::sc_time delay;
        memory->b_transport(payload, delay);
        wait(delay);
        return payload.is_response_ok();
    }

    uint32_t source_ = 0;
    uint32_t destination_ = 0;
    uint32_t bytes_ = 0;
    uint32_t status_ = 0;
    std::array<unsigned char, kBurstBytes> buffer_{};
    sc_core::sc_event started_;
};

MAIA_TLM_PLUGIN(WordDma);
