// A first-in, first-out queue of words. DEPTH is a power of two.
module maia_fifo #(
    parameter int unsigned WIDTH = 1,
    parameter int unsigned DEPTH = 32
) (
    input logic clk,
    input logic rst_n,

    input  logic             push,
    input  logic [WIDTH-1:0] pushed,
    output logic             is_full,

    input  logic             pop,
    output logic [WIDTH-1:0] first,
    output logic             is_empty
);

  localparam int unsigned BITS = $clog2(DEPTH);

  logic [WIDTH-1:0] words[DEPTH];
  logic [BITS:0] head, tail;

  assign first = words[head[BITS-1:0]];
  assign is_empty = head == tail;
  assign is_full = head == {~tail[BITS], tail[BITS-1:0]};

  always_ff @(posedge clk) begin
    if (push) words[tail[BITS-1:0]] <= pushed;
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      {head, tail} <= '0;
    end else begin
      if (push) tail <= tail + 1;
      if (pop) head <= head + 1;
    end
  end

endmodule
