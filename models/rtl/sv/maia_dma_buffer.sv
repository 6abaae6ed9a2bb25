// A queue of bytes that takes and gives up to a beat of them in each cycle. It is what lets the two
// ends of a copy differ in alignment and in the length of their runs.
module maia_dma_buffer
  import maia_dma_pkg::*;
#(
    parameter int unsigned ROWS = 128  // a power of two; two of them must always stay free
) (
    input logic clk,
    input logic rst_n,
    input logic clear,

    input beat_bytes_t push_bytes,
    input beat_t       pushed,

    input  beat_bytes_t pop_bytes,
    output beat_t       first
);

  typedef logic [$clog2(ROWS)-1:0] row_t;

  typedef struct packed {
    row_t  row;
    lane_t lane;
  } place_t;

  beat_t rows[ROWS];
  beat_t filling;  // the row at the tail, which goes to the memory once it is whole
  place_t head, tail, new_tail;

  function automatic beat_t row_at(row_t row);
    return row == tail.row ? filling : rows[row];
  endfunction

  beat_t filled, spilled;

  assign {spilled, filled} = {beat_t'(0), filling} |
      {beat_t'(0), low_bytes(pushed, push_bytes)} << 8 * tail.lane;
  assign new_tail = tail + $bits(place_t)'(push_bytes);
  assign first = beat_t'({row_at(head.row + 1), row_at(head.row)} >> 8 * head.lane);

  always_ff @(posedge clk) begin
    if (new_tail.row != tail.row) rows[tail.row] <= filled;
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      {head, tail} <= '0;
      filling <= '0;
    end else if (clear) begin
      {head, tail} <= '0;
      filling <= '0;
    end else begin
      head <= head + $bits(place_t)'(pop_bytes);
      tail <= new_tail;
      filling <= new_tail.row != tail.row ? spilled : filled;
    end
  end

endmodule
