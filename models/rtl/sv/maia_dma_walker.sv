// Turns one end of a job into bursts, in the order of its elements. Axes along which the elements
// follow each other are first merged into one run.
module maia_dma_walker
  import maia_address_pkg::*;
  import maia_descriptor_pkg::*;
  import maia_dma_pkg::*;
#(
    // A read has no strobes, and the byte after a run may be poisoned or not granted. With this,
    // each burst ends where a beat of some size does.
    parameter bit ENDS_ON_A_BEAT = 0
) (
    input logic clk,
    input logic rst_n,

    // The job must hold still while the walker is busy.
    input  logic                  start,
    input  logic                  stop,
    input  operand_t              operand,
    input  logic [AXES-1:0][31:0] shape,
    input  logic [3:0]            element_bytes,
    output logic                  is_busy,

    output logic   has_burst,
    output burst_t burst,
    input  logic   next
);

  logic is_merging, is_dense;
  logic [1:0] axis;
  job_bytes_t run_bytes, left;
  address_t address;

  // For each axis: the steps that it takes, those still to come, and where the last one led.
  logic [31:0] steps[AXES], steps_left[AXES];
  address_t place[AXES];

  function automatic burst_bytes_t cut_to_a_beat(lane_t lane, burst_bytes_t bytes);
    burst_bytes_t last = burst_bytes_t'(lane) + bytes;
    for (int size = $bits(lane_t); size > 0; size--) begin
      burst_bytes_t boundary = last >> size << size;
      if (boundary > burst_bytes_t'(lane)) return boundary - burst_bytes_t'(lane);
    end
    return bytes;
  endfunction

  wire burst_bytes_t room = burst_bytes_t'(BURST_BYTES - address[31:0] % BURST_BYTES);
  wire burst_bytes_t most = left < job_bytes_t'(room) ? burst_bytes_t'(left) : room;

  assign burst.address = address;
  assign burst.bytes = ENDS_ON_A_BEAT ? cut_to_a_beat(lane_t'(address), most) : most;
  assign is_busy = is_merging || has_burst;

  wire merges = is_dense && operand.stride[axis] == 64'(run_bytes) || shape[axis] == 1;
  wire job_bytes_t merged_bytes = merges ? run_bytes * job_bytes_t'(shape[axis]) : run_bytes;

  // The innermost axis that has a step left.
  logic can_step;
  logic [1:0] stepping;

  always_comb begin
    {can_step, stepping} = '0;
    for (int a = 0; a < AXES; a++) begin
      if (steps_left[a] != 0) {can_step, stepping} = {1'b1, 2'(a)};
    end
  end

  wire address_t next_run = place[stepping] + operand.stride[stepping];

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      {is_merging, has_burst} <= '0;
    end else if (start || stop) begin
      {is_merging, has_burst} <= {start, 1'b0};
    end else if (is_merging && axis == 0) begin
      {is_merging, has_burst} <= 2'b01;
    end else if (next && left == job_bytes_t'(burst.bytes)) begin
      has_burst <= can_step;
    end
  end

  always_ff @(posedge clk) begin
    if (start) begin
      is_dense <= 1'b1;
      axis <= 2'(AXES - 1);
      run_bytes <= job_bytes_t'(element_bytes);
      address <= operand.address;
    end else if (is_merging) begin
      is_dense <= is_dense && merges;
      axis <= axis - 1;
      run_bytes <= merged_bytes;
      left <= merged_bytes;
      steps[axis] <= merges ? 0 : shape[axis] - 1;
      steps_left[axis] <= merges ? 0 : shape[axis] - 1;
      place[axis] <= address;
    end else if (next && left != job_bytes_t'(burst.bytes)) begin
      address <= address + address_t'(burst.bytes);
      left <= left - job_bytes_t'(burst.bytes);
    end else if (next) begin
      address <= next_run;
      left <= run_bytes;
      for (int a = 0; a < AXES; a++) begin
        if (a >= int'(stepping)) begin
          place[a] <= next_run;
          steps_left[a] <= a == int'(stepping) ? steps_left[a] - 1 : steps[a];
        end
      end
    end
  end

endmodule
