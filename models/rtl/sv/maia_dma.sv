// The DMA engine: a command queue that runs strided copies and fills, with their waits, signals and
// chains. queue.rdl gives the registers, and descriptor.rdl the commands.
//
// Gather, scatter, conversion, MX types, addition, padding and multicast halt the queue with
// UNSUPPORTED.
module maia_dma
  import maia_dma_pkg::*;
(
    input logic        clk,
    input logic        rst_n,
    input logic [23:0] unit,   // a strap: the unit that the engine is in

    input  logic        apb_psel,
    input  logic        apb_penable,
    input  logic        apb_pwrite,
    input  logic [11:0] apb_paddr,
    input  logic [31:0] apb_pwdata,
    input  logic [ 3:0] apb_pstrb,
    output logic [31:0] apb_prdata,
    output logic        apb_pready,
    output logic        apb_pslverr,

    output logic [63:0] axi_araddr,
    output logic [ 7:0] axi_arlen,
    output logic [ 2:0] axi_arsize,
    output logic [ 1:0] axi_arburst,
    output logic [47:0] axi_aruser,
    output logic        axi_arvalid,
    input  logic        axi_arready,

    input  logic [511:0] axi_rdata,
    input  logic [  1:0] axi_rresp,
    input  logic [  1:0] axi_ruser,
    input  logic         axi_rlast,
    input  logic         axi_rvalid,
    output logic         axi_rready,

    output logic [63:0] axi_awaddr,
    output logic [ 7:0] axi_awlen,
    output logic [ 2:0] axi_awsize,
    output logic [ 1:0] axi_awburst,
    output logic [47:0] axi_awuser,
    output logic        axi_awvalid,
    input  logic        axi_awready,

    output logic [511:0] axi_wdata,
    output logic [ 63:0] axi_wstrb,
    output logic         axi_wlast,
    output logic         axi_wvalid,
    input  logic         axi_wready,

    input  logic [1:0] axi_bresp,
    input  logic [1:0] axi_buser,
    input  logic       axi_bvalid,
    output logic       axi_bready,

    output logic irq,
    output logic idle,  // no cycle would change anything: the clock may stop until an input changes

    // The handle of each semaphore, of those that it may wait on, whose count has gone up.
    input logic        wake_tvalid,
    input logic [31:0] wake_tdata,

    // The contexts that are open, a bit each, whenever they change.
    input logic        contexts_tvalid,
    input logic [63:0] contexts_tdata,

    // Each step of the queue: see trace.rdl.
    output logic        trace_tvalid,
    output logic [63:0] trace_tdata
);

  localparam logic [1:0] INCR = 2'b01;

  settings_t settings;
  progress_t progress;
  logic flush, raise_done, raise_error, sequencer_is_still;
  logic [63:0] open_contexts;

  job_t job;
  outcome_t outcome;
  job_bytes_t bytes_written;
  beat_t loaded;
  logic start, stop, mover_is_busy, mover_is_still, next_beat;

  maia_queue_registers registers (.*);

  maia_queue_sequencer sequencer (
      .*,
      .is_still(sequencer_is_still),
      .wakes (wake_tvalid),
      .woken (wake_tdata),
      .traces(trace_tvalid),
      .trace (trace_tdata)
  );

  maia_dma_mover mover (
      .*,
      .is_busy (mover_is_busy),
      .is_still(mover_is_still)
  );

  assign apb_pready = 1'b1;
  assign {axi_arburst, axi_awburst} = {INCR, INCR};
  assign {axi_rready, axi_bready} = 2'b11;
  assign idle = sequencer_is_still && mover_is_still && !apb_psel;

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) open_contexts <= 64'b1;
    else if (contexts_tvalid) open_contexts <= contexts_tdata;
  end

endmodule
