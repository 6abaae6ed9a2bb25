// The least that keeps examples/plugins/word_dma.sv busy: a clock, and a memory that answers at
// once. usage: bare_loop CYCLES

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "../../../examples/plugins/word_dma.h"
#include "Vword_dma.h"

int main(int /*argc*/, char** argv) {
    constexpr uint32_t kWords = 1 << 20;
    VerilatedContext context;
    context.threads(1);
    Vword_dma dma(&context);
    std::vector<uint32_t> memory(kWords);
    uint32_t read_at = 0;
    uint32_t write_at = 0;
    uint32_t reads_left = 0;

    const auto cycle = [&] {
        dma.clk = 0;
        dma.eval();
        if (dma.m_axi_rvalid && dma.m_axi_rready) {
            ++read_at;
            --reads_left;
        }
        if (dma.m_axi_arvalid) {
            read_at = dma.m_axi_araddr / 4;
            reads_left = dma.m_axi_arlen + 1;
        }
        if (dma.m_axi_awvalid) {
            write_at = dma.m_axi_awaddr / 4;
        }
        if (dma.m_axi_wvalid) {
            memory[write_at++ % kWords] = dma.m_axi_wdata;
        }
        const bool answers = dma.m_axi_wvalid && dma.m_axi_wlast;
        dma.clk = 1;
        dma.eval();
        dma.m_axi_rvalid = reads_left != 0;
        dma.m_axi_rlast = reads_left == 1;
        dma.m_axi_rdata = memory[read_at % kWords];
        dma.m_axi_bvalid = answers;
    };
    const auto write = [&](uint32_t offset, uint32_t value) {
        dma.s_apb_paddr = offset;
        dma.s_apb_pwdata = value;
        dma.s_apb_psel = dma.s_apb_penable = dma.s_apb_pwrite = 1;
        cycle();
        dma.s_apb_psel = 0;
    };

    dma.m_axi_arready = dma.m_axi_awready = dma.m_axi_wready = 1;
    cycle();
    dma.rst_n = 1;
    write(WORD_DMA_DESTINATION, 2 * kWords);
    write(WORD_DMA_BYTES, 1U << 31);
    write(WORD_DMA_START, 1);
    for (long cycles = std::atol(argv[1]); cycles > 0; --cycles) {
        cycle();
    }
    return dma.idle || write_at == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
