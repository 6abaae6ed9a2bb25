// Runs one job at a time over AXI4, with up to 32 bursts under way in each direction.
//
// A read is asked for only when the buffer has room for it, and a write only when the buffer holds
// its data. So neither channel ever waits for the other, and a job can stop at any burst.
module maia_dma_mover
  import maia_address_pkg::*;
  import maia_dma_pkg::*;
(
    input logic clk,
    input logic rst_n,

    // The job must hold still from `start` until the mover is no longer busy, or is stopped.
    input  logic       start,
    input  job_t       job,
    input  logic       stop,
    output logic       is_busy,
    output logic       is_still,  // nothing changes until the bus answers
    output outcome_t   outcome,
    output job_bytes_t bytes_written,

    // What a job that only reads has left in the buffer.
    output beat_t loaded,
    input  logic  next_beat,

    output logic [63:0] axi_araddr,
    output logic [ 7:0] axi_arlen,
    output logic [ 2:0] axi_arsize,
    output user_t       axi_aruser,
    output logic        axi_arvalid,
    input  logic        axi_arready,

    input beat_t      axi_rdata,
    input logic [1:0] axi_rresp,
    input logic [1:0] axi_ruser,
    input logic       axi_rlast,
    input logic       axi_rvalid,

    output logic [63:0] axi_awaddr,
    output logic [ 7:0] axi_awlen,
    output logic [ 2:0] axi_awsize,
    output user_t       axi_awuser,
    output logic        axi_awvalid,
    input  logic        axi_awready,

    output beat_t                 axi_wdata,
    output logic [BEAT_BYTES-1:0] axi_wstrb,
    output logic                  axi_wlast,
    output logic                  axi_wvalid,
    input  logic                  axi_wready,

    input logic [1:0] axi_bresp,
    input logic [1:0] axi_buser,
    input logic       axi_bvalid
);

  localparam int unsigned BUFFER_ROWS = 4 * BURST_BYTES / BEAT_BYTES;
  localparam logic [1:0] OKAY = 2'b00;

  typedef logic [$clog2(BUFFER_ROWS*BEAT_BYTES)-1:0] level_t;

  level_t room;  // in the buffer, that no read has been promised
  level_t unclaimed;  // bytes in the buffer that no write has been promised
  logic is_stopped;
  wire must_stop = stop || is_stopped || outcome.failed;

  // ---- Reading

  logic source_is_busy, source_has_burst, reads_are_full, reads_are_over;
  burst_t source_burst, reading;
  burst_bytes_t bytes_read;  // of the burst that is being answered

  wire asks_read = source_has_burst && !must_stop && !reads_are_full &&
      level_t'(source_burst.bytes) <= room && (!axi_arvalid || axi_arready);

  maia_dma_walker #(
      .ENDS_ON_A_BEAT(1)
  ) source (
      .clk,
      .rst_n,
      .start(start && job.reads),
      .stop(must_stop),
      .operand(job.source),
      .shape(job.shape),
      .element_bytes(job.element_bytes),
      .is_busy(source_is_busy),
      .has_burst(source_has_burst),
      .burst(source_burst),
      .next(asks_read)
  );

  maia_fifo #(
      .WIDTH($bits(burst_t))
  ) reads (
      .clk,
      .rst_n,
      .push(asks_read),
      .pushed(source_burst),
      .is_full(reads_are_full),
      .pop(axi_rvalid && axi_rlast),
      .first(reading),
      .is_empty(reads_are_over)
  );

  wire lane_t read_lane = lane_t'(reading.address) + lane_t'(bytes_read);
  wire beat_bytes_t read_bytes = bytes_in_beat(read_lane, reading.bytes - bytes_read);

  // ---- Writing

  typedef struct packed {
    lane_t lane;
    burst_bytes_t bytes;
  } data_t;

  logic destination_is_busy, destination_has_burst, writes_are_full, writes_are_over;
  logic data_is_full, data_is_over;
  burst_t destination_burst, writing;
  data_t sending;
  burst_bytes_t bytes_sent;  // of the burst that is being sent

  wire asks_write = destination_has_burst && !must_stop && !writes_are_full && !data_is_full &&
      level_t'(destination_burst.bytes) <= unclaimed && (!axi_awvalid || axi_awready);
  wire sends = axi_wvalid && axi_wready;

  maia_dma_walker destination (
      .clk,
      .rst_n,
      .start(start && job.writes),
      .stop(must_stop),
      .operand(job.destination),
      .shape(job.shape),
      .element_bytes(job.element_bytes),
      .is_busy(destination_is_busy),
      .has_burst(destination_has_burst),
      .burst(destination_burst),
      .next(asks_write)
  );

  maia_fifo #(
      .WIDTH($bits(data_t))
  ) data (
      .clk,
      .rst_n,
      .push(asks_write),
      .pushed({lane_t'(destination_burst.address), destination_burst.bytes}),
      .is_full(data_is_full),
      .pop(sends && axi_wlast),
      .first(sending),
      .is_empty(data_is_over)
  );

  maia_fifo #(
      .WIDTH($bits(burst_t))
  ) writes (
      .clk,
      .rst_n,
      .push(asks_write),
      .pushed(destination_burst),
      .is_full(writes_are_full),
      .pop(axi_bvalid),
      .first(writing),
      .is_empty(writes_are_over)
  );

  wire lane_t send_lane = sending.lane + lane_t'(bytes_sent);
  wire beat_bytes_t send_bytes = bytes_in_beat(send_lane, sending.bytes - bytes_sent);

  assign axi_wvalid = !data_is_over;
  assign axi_wdata = low_bytes(loaded, send_bytes) << 8 * send_lane;
  assign axi_wstrb = ~({BEAT_BYTES{1'b1}} << send_bytes) << send_lane;
  assign axi_wlast = bytes_sent + burst_bytes_t'(send_bytes) == sending.bytes;

  // ---- The buffer between the two

  function automatic logic [63:0] spread_pattern();
    unique case (job.element_bytes)
      1: return {8{job.pattern[7:0]}};
      2: return {4{job.pattern[15:0]}};
      4: return {2{job.pattern[31:0]}};
      default: return job.pattern;
    endcase
  endfunction

  wire fills = !job.reads && destination_is_busy && !must_stop && room >= level_t'(BEAT_BYTES);
  wire receives = axi_rvalid && axi_rresp == OKAY && !must_stop;
  wire beat_bytes_t push_bytes = fills ? beat_bytes_t'(BEAT_BYTES) : receives ? read_bytes : 0;
  wire beat_bytes_t pop_bytes = next_beat ? beat_bytes_t'(BEAT_BYTES) : sends ? send_bytes : 0;

  maia_dma_buffer #(
      .ROWS(BUFFER_ROWS)
  ) buffer (
      .clk,
      .rst_n,
      .clear(start),
      .push_bytes,
      .pushed(fills ? {BEAT_BYTES / 8{spread_pattern()}} : axi_rdata >> 8 * read_lane),
      .pop_bytes,
      .first(loaded)
  );

  assign is_busy = start || source_is_busy || destination_is_busy || !reads_are_over ||
      !writes_are_over;
  assign is_still = !(start || asks_read || asks_write || fills || axi_arvalid || axi_awvalid ||
      axi_wvalid || source_is_busy && (must_stop || !source_has_burst) ||
      destination_is_busy && (must_stop || !destination_has_burst));

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      {room, unclaimed, is_stopped, outcome, bytes_written, bytes_read, bytes_sent} <= '0;
      {axi_araddr, axi_arlen, axi_arsize, axi_aruser, axi_arvalid} <= '0;
      {axi_awaddr, axi_awlen, axi_awsize, axi_awuser, axi_awvalid} <= '0;
    end else if (start) begin
      room <= level_t'((BUFFER_ROWS - 2) * BEAT_BYTES);
      {unclaimed, outcome, bytes_written} <= '0;
      is_stopped <= stop;
    end else begin
      is_stopped <= must_stop;
      room <= room + level_t'(pop_bytes) -
          (asks_read ? level_t'(source_burst.bytes) : fills ? level_t'(BEAT_BYTES) : 0);
      unclaimed <= unclaimed + level_t'(push_bytes) -
          (asks_write ? level_t'(destination_burst.bytes) : 0);

      axi_arvalid <= asks_read || axi_arvalid && !axi_arready;
      if (asks_read) begin
        axi_araddr <= source_burst.address;
        axi_arlen <= burst_length(lane_t'(source_burst.address), source_burst.bytes);
        axi_arsize <= burst_size(lane_t'(source_burst.address), source_burst.bytes);
        axi_aruser <= job.user;
      end
      if (axi_rvalid) bytes_read <= axi_rlast ? 0 : bytes_read + burst_bytes_t'(read_bytes);

      axi_awvalid <= asks_write || axi_awvalid && !axi_awready;
      if (asks_write) begin
        axi_awaddr <= destination_burst.address;
        axi_awlen <= burst_length(lane_t'(destination_burst.address), destination_burst.bytes);
        axi_awsize <= burst_size(lane_t'(destination_burst.address), destination_burst.bytes);
        axi_awuser <= job.user;
      end
      if (sends) bytes_sent <= axi_wlast ? 0 : bytes_sent + burst_bytes_t'(send_bytes);
      if (axi_bvalid && axi_bresp == OKAY) begin
        bytes_written <= bytes_written + job_bytes_t'(writing.bytes);
      end

      if (!outcome.failed && axi_bvalid && axi_bresp != OKAY) begin
        outcome <= '{1'b1, 1'b1, cause_e'(axi_buser), writing.address};
      end else if (!outcome.failed && axi_rvalid && axi_rresp != OKAY) begin
        outcome <= '{1'b1, 1'b0, cause_e'(axi_ruser), reading.address};
      end
    end
  end

endmodule
