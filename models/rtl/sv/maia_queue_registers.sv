// A command queue's registers, as queue.rdl gives them. An access takes effect in its setup cycle,
// and has no wait states.
module maia_queue_registers
  import maia_apb_pkg::*;
  import maia_dma_pkg::*;
  import maia_queue_pkg::*;
(
    input logic clk,
    input logic rst_n,

    input  logic        apb_psel,
    input  logic        apb_penable,
    input  logic        apb_pwrite,
    input  logic [11:0] apb_paddr,
    input  logic [31:0] apb_pwdata,
    input  logic [ 3:0] apb_pstrb,
    output logic [31:0] apb_prdata,
    output logic        apb_pslverr,
    output logic        irq,

    output settings_t settings,
    output logic      flush,

    input progress_t progress,
    input logic      raise_done,
    input logic      raise_error
);

  localparam int unsigned HIGH = 4;  // from a 64-bit register to its upper half

  intr_state_t intr_state, raised;
  intr_enable_t intr_enable;

  wire [31:0] address = 32'(apb_paddr);
  wire begins = apb_psel && !apb_penable;
  wire writes = begins && apb_pwrite && apb_pstrb != '0;
  wire [31:0] written = merged('0, apb_pwdata, apb_pstrb);

  // This engine never hangs, so it has no use for REVIVE.
  // verilator lint_off UNUSEDSIGNAL
  wire command_t command = written;
  // verilator lint_on UNUSEDSIGNAL

  wire is_read_only = address inside {[HEAD_OFFSET : TAG_OFFSET]};
  wire has_ring = $onehot(settings.ring_entries);

  assign flush = writes && address == COMMAND_OFFSET && command.flush;
  assign raised = '{done: raise_done, error: raise_error, default: '0};
  assign irq = (intr_state & intr_enable) != '0;

  function automatic logic [31:0] read_data();
    unique case (address)
      INTR_STATE_OFFSET: return intr_state;
      INTR_ENABLE_OFFSET: return intr_enable;
      RING_BASE_OFFSET: return settings.ring_base[31:0];
      RING_BASE_OFFSET + HIGH: return settings.ring_base[63:32];
      RING_ENTRIES_OFFSET: return settings.ring_entries;
      DOORBELL_OFFSET: return settings.doorbell;
      HEAD_OFFSET: return progress.head;
      STATUS_OFFSET: return status_t'{state: progress.state, error: progress.error, default: '0};
      CURRENT_OFFSET: return progress.current[31:0];
      CURRENT_OFFSET + HIGH: return progress.current[63:32];
      ERROR_ADDRESS_OFFSET: return progress.error_address[31:0];
      ERROR_ADDRESS_OFFSET + HIGH: return progress.error_address[63:32];
      TAG_OFFSET: return progress.tag;
      CONTEXT_OFFSET: return settings.context_;
      default: return '0;
    endcase
  endfunction

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      intr_state <= INTR_STATE_RESET;
      intr_enable <= INTR_ENABLE_RESET;
      settings <= '{RING_BASE_RESET, RING_ENTRIES_RESET, DOORBELL_RESET, CONTEXT_RESET};
      {apb_prdata, apb_pslverr} <= '0;
    end else begin
      intr_state <= intr_state | raised;
      if (begins) begin
        apb_prdata <= read_data();
        apb_pslverr <= !hits(address, 0, SIZE / 4) || apb_pwrite && is_read_only ||
            writes && address == DOORBELL_OFFSET && !has_ring;
      end
      if (writes) begin
        automatic logic [31:0] value = merged(read_data(), apb_pwdata, apb_pstrb);
        unique case (address)
          INTR_STATE_OFFSET: intr_state <= intr_state & ~written | raised;
          INTR_TEST_OFFSET: intr_state <= intr_state | written & INTR_TEST_WRITABLE | raised;
          INTR_ENABLE_OFFSET: intr_enable <= value & INTR_ENABLE_WRITABLE;
          RING_BASE_OFFSET: settings.ring_base[31:0] <= value;
          RING_BASE_OFFSET + HIGH: settings.ring_base[63:32] <= value;
          RING_ENTRIES_OFFSET: settings.ring_entries <= value;
          DOORBELL_OFFSET: if (has_ring) settings.doorbell <= value;
          CONTEXT_OFFSET: settings.context_ <= value;
          default: ;
        endcase
      end
    end
  end

endmodule
