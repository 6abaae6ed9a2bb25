// The synchronizer: 256 counting semaphores, with thresholds and barriers on top. sync.rdl gives
// the registers.
//
// An access takes effect in its setup cycle. PREADY then waits until the barriers that it has
// filled are open, so that no access sees a barrier half way, and neither does a threshold.
module maia_sync
  import maia_apb_pkg::*;
  import maia_sync_pkg::*;
(
    input logic clk,
    input logic rst_n,

    input  logic        apb_psel,
    input  logic        apb_penable,
    input  logic        apb_pwrite,
    input  logic [12:0] apb_paddr,
    input  logic [31:0] apb_pwdata,
    input  logic [ 3:0] apb_pstrb,
    output logic [31:0] apb_prdata,
    output logic        apb_pready,
    output logic        apb_pslverr,

    output logic irq,
    output logic idle,

    // The number of each semaphore whose count has gone up.
    output logic       wake_tvalid,
    output logic [7:0] wake_tdata,

    // Each change of a count: see trace.rdl.
    output logic        trace_tvalid,
    output logic [63:0] trace_tdata
);

  localparam int unsigned SEMAPHORES = COUNT_COUNT;
  localparam int unsigned THRESHOLDS = THRESHOLD_CONTROL_COUNT;
  localparam int unsigned BARRIERS = BARRIER_CONTROL_COUNT;

  typedef enum logic [2:0] {
    READY,
    SETTLING,  // opens the next barrier that is due, or else ends the access
    DIVIDING,  // one large signal may stand for many rounds of arrivals
    TAKING,
    RELEASING
  } state_e;

  state_e state;

  // Counts live in a memory, which has no reset: one that was never written reads as zero.
  logic [31:0] counts[SEMAPHORES];
  logic [SEMAPHORES-1:0] is_written;

  intr_state_t intr_state;
  intr_enable_t intr_enable;
  overflow_t overflow;
  threshold_control_t [THRESHOLDS-1:0] threshold_control;
  logic [THRESHOLDS-1:0][31:0] threshold_count;
  barrier_control_t [BARRIERS-1:0] barrier_control;
  logic [BARRIERS-1:0][31:0] barrier_generation;

  // The barrier that is opening.
  logic [2:0] opening;
  logic [7:0] step;  // of the division, and then the party
  logic [31:0] rounds;
  logic [7:0] left_over;

  function automatic logic [31:0] count_of(logic [7:0] which);
    return is_written[which] ? counts[which] : COUNT_RESET;
  endfunction

  // ---- Decoding

  wire [31:0] address = 32'(apb_paddr);
  wire [7:0] number = apb_paddr[9:2];  // of a semaphore
  wire [2:0] index = apb_paddr[5:3];  // of a threshold or a barrier
  wire [31:0] written = merged('0, apb_pwdata, apb_pstrb);

  wire at_intr_state = hits(address, INTR_STATE_OFFSET);
  wire at_intr_enable = hits(address, INTR_ENABLE_OFFSET);
  wire at_intr_test = hits(address, INTR_TEST_OFFSET);
  wire at_overflow = hits(address, OVERFLOW_OFFSET);
  wire at_threshold = hits(address, THRESHOLD_CONTROL_OFFSET, THRESHOLDS, THRESHOLD_CONTROL_STRIDE);
  wire at_limit = hits(address, THRESHOLD_COUNT_OFFSET, THRESHOLDS, THRESHOLD_COUNT_STRIDE);
  wire at_barrier = hits(address, BARRIER_CONTROL_OFFSET, BARRIERS, BARRIER_CONTROL_STRIDE);
  wire at_generation =
      hits(address, BARRIER_GENERATION_OFFSET, BARRIERS, BARRIER_GENERATION_STRIDE);
  wire at_count = hits(address, COUNT_OFFSET, SEMAPHORES);
  wire at_take = hits(address, TAKE_OFFSET, SEMAPHORES);
  wire at_take_one = hits(address, TAKE_ONE_OFFSET, SEMAPHORES);
  wire at_add = hits(address, ADD_OFFSET, SEMAPHORES);

  wire is_read_only = at_overflow || at_generation || at_take_one;
  wire is_writable = at_intr_state || at_intr_enable || at_intr_test || at_threshold || at_limit ||
      at_barrier || at_count || at_take || at_add;

  wire begins = state == READY && apb_psel && !apb_penable;
  wire reads = begins && !apb_pwrite;
  wire writes = begins && apb_pwrite && apb_pstrb != '0;

  // ---- Counts: at most one changes in a cycle

  wire [7:0] arrive = barrier_control[opening].arrive;
  wire [7:0] parties = barrier_control[opening].parties;
  wire [7:0] which = state == READY ? number :
      state == RELEASING ? barrier_control[opening].release_ + step : arrive;
  wire [31:0] count = count_of(which);

  wire adds = writes && at_add || state == RELEASING;
  wire takes = writes && at_take || reads && at_take_one;
  wire [31:0] amount = state == RELEASING ? rounds : apb_pwrite ? written : 32'd1;
  wire [32:0] sum = count + amount;
  wire overflows = adds && sum[32];
  wire falls_short = amount > count;

  logic changes;
  logic [31:0] new_count;

  always_comb begin
    changes = 1'b1;
    if (adds) begin
      changes = !overflows && amount != 0;
      new_count = sum[31:0];
    end else if (takes) begin
      changes = !falls_short && amount != 0;
      new_count = count - amount;
    end else if (state == TAKING) begin
      new_count = 32'(left_over);
    end else begin
      changes = writes && at_count;
      new_count = merged(count, apb_pwdata, apb_pstrb);
    end
  end

  always_ff @(posedge clk) begin
    if (changes) counts[which] <= new_count;
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      is_written <= '0;
      wake_tvalid <= 1'b0;
      wake_tdata <= '0;
      trace_tvalid <= 1'b0;
      trace_tdata <= '0;
    end else begin
      wake_tvalid <= changes && new_count > count;
      trace_tvalid <= changes;
      if (changes) begin
        is_written[which] <= 1'b1;
        wake_tdata <= which;
        trace_tdata <= maia_trace_pkg::sync_t'{semaphore_: which, count: new_count, default: '0};
      end
    end
  end

  // ---- Thresholds and barriers

  logic [THRESHOLDS-1:0] is_reached;
  logic any_is_due;
  logic [2:0] first_due;

  always_comb begin
    for (int t = 0; t < THRESHOLDS; t++) begin
      is_reached[t] = threshold_control[t].enable &&
          count_of(threshold_control[t].semaphore_) >= threshold_count[t];
    end
    any_is_due = 1'b0;
    first_due = '0;
    for (int b = BARRIERS - 1; b >= 0; b--) begin
      if (barrier_control[b].parties != 0 &&
          count_of(barrier_control[b].arrive) >= 32'(barrier_control[b].parties)) begin
        any_is_due = 1'b1;
        first_due = 3'(b);
      end
    end
  end

  barrier_control_t new_barrier;
  assign new_barrier = merged(barrier_control[index], apb_pwdata, apb_pstrb) &
      BARRIER_CONTROL_WRITABLE;

  // Each looks at only some of the fields.
  // verilator lint_off UNUSEDSIGNAL
  function automatic logic feeds(barrier_control_t from, barrier_control_t to);
    return to.parties != 0 && 9'(to.arrive) - 9'(from.release_) < 9'(from.parties);
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  // A barrier that fed another could keep the two opening for ever.
  function automatic logic new_barrier_is_valid();
    logic is_valid = 9'(new_barrier.release_) + 9'(new_barrier.parties) <= 9'(SEMAPHORES);
    for (int b = 0; b < BARRIERS; b++) begin
      barrier_control_t other = 3'(b) == index ? new_barrier : barrier_control[b];
      is_valid &= !feeds(new_barrier, other) && !feeds(other, new_barrier);
    end
    return is_valid;
  endfunction

  // One step of a restoring division, which shifts the count out of `rounds` and the quotient in.
  wire [8:0] partial = {left_over, rounds[31]};
  wire goes_in = partial >= 9'(parties);

  // ---- Accesses

  function automatic logic [31:0] read_data();
    unique case (1'b1)
      at_intr_state: return intr_state;
      at_intr_enable: return intr_enable;
      at_overflow: return overflow;
      at_threshold: return threshold_control[index];
      at_limit: return threshold_count[index];
      at_barrier: return barrier_control[index];
      at_generation: return barrier_generation[index];
      at_count: return count;
      at_take_one: return take_one_t'{taken: !falls_short, default: '0};
      default: return '0;
    endcase
  endfunction

  intr_state_t settled_state;

  always_comb begin
    settled_state = intr_state;
    settled_state.threshold |= is_reached;
  end

  assign apb_pready = state == SETTLING && !any_is_due;
  assign idle = state == READY && !apb_psel && !trace_tvalid;

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      state <= READY;
      intr_state <= INTR_STATE_RESET;
      intr_enable <= INTR_ENABLE_RESET;
      overflow <= OVERFLOW_RESET;
      threshold_control <= {THRESHOLDS{THRESHOLD_CONTROL_RESET}};
      threshold_count <= {THRESHOLDS{THRESHOLD_COUNT_RESET}};
      barrier_control <= {BARRIERS{BARRIER_CONTROL_RESET}};
      barrier_generation <= {BARRIERS{BARRIER_GENERATION_RESET}};
      {opening, step, rounds, left_over} <= '0;
      {apb_prdata, apb_pslverr, irq} <= '0;
    end else begin
      if (overflows) begin
        overflow.semaphore_ <= which;
        intr_state.overflow <= 1'b1;
      end

      if (writes) begin
        unique case (1'b1)
          at_intr_state: intr_state <= intr_state & ~written;
          at_intr_test: intr_state <= intr_state | written & INTR_TEST_WRITABLE;
          at_intr_enable:
          intr_enable <= merged(intr_enable, apb_pwdata, apb_pstrb) & INTR_ENABLE_WRITABLE;
          at_threshold:
          threshold_control[index] <= merged(threshold_control[index], apb_pwdata, apb_pstrb) &
              THRESHOLD_CONTROL_WRITABLE;
          at_limit: threshold_count[index] <= merged(threshold_count[index], apb_pwdata, apb_pstrb);
          default: ;
        endcase
      end

      unique case (state)
        READY:
        if (begins) begin
          state <= SETTLING;
          apb_prdata <= reads ? read_data() : '0;
          apb_pslverr <= !(is_writable || is_read_only && reads) || overflows ||
              writes && at_take && falls_short;
          if (writes && at_barrier) begin
            if (new_barrier_is_valid()) barrier_control[index] <= new_barrier;
            else apb_pslverr <= 1'b1;
          end
        end

        SETTLING:
        if (any_is_due) begin
          state <= DIVIDING;
          opening <= first_due;
          rounds <= count_of(barrier_control[first_due].arrive);
          {step, left_over} <= '0;
        end else begin
          state <= READY;
          intr_state <= settled_state;
          irq <= (settled_state & intr_enable) != '0;
        end

        DIVIDING: begin
          left_over <= 8'(goes_in ? partial - 9'(parties) : partial);
          rounds <= {rounds[30:0], goes_in};
          step <= step + 1;
          if (step == 31) state <= TAKING;
        end

        TAKING: begin
          state <= RELEASING;
          step <= '0;
          barrier_generation[opening] <= barrier_generation[opening] + rounds;
          intr_state.barrier[opening] <= 1'b1;
        end

        RELEASING: begin
          step <= step + 1;
          if (step == parties - 1) state <= SETTLING;
        end

        default: state <= READY;
      endcase
    end
  end

endmodule
