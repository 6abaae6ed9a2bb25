// Written as other people's RTL often is: ports in capitals, a high reset, a coarse timescale, a
// delay, and no idle output. It is 8 KiB of RAM on AXI4, a few commands on AXI4-Lite, and a stream
// that is sent back with its bits inverted.
`timescale 1us / 1ns
`include "commands.svh"

module scratchpad #(
    parameter int W = 8
) (
    input ACLK,
    input ARESET,
    input [7:0] VERSION,
    output reg ALARM,

    input S_AWVALID, output S_AWREADY, input [12:0] S_AWADDR, input [3:0] S_AWID,
    input [3:0] S_AWLEN, input [2:0] S_AWSIZE,
    input S_WVALID, output S_WREADY, input [W-1:0] S_WDATA, input [W/8-1:0] S_WSTRB, input S_WLAST,
    output reg S_BVALID, input S_BREADY, output reg [3:0] S_BID,
    input S_ARVALID, output S_ARREADY, input [12:0] S_ARADDR, input [3:0] S_ARID,
    input [3:0] S_ARLEN, input [2:0] S_ARSIZE,
    output reg S_RVALID, input S_RREADY, output [W-1:0] S_RDATA, output reg [3:0] S_RID,
    output S_RLAST,

    input L_AWVALID, output L_AWREADY, input [7:2] L_AWADDR,
    input L_WVALID, output L_WREADY, input [31:0] L_WDATA,
    output reg L_BVALID, input L_BREADY, output reg [1:0] L_BRESP,
    input L_ARVALID, output L_ARREADY, input [7:2] L_ARADDR,
    output reg L_RVALID, input L_RREADY, output reg [31:0] L_RDATA,

    input IN_TVALID, output IN_TREADY, input [W-1:0] IN_TDATA, input [W/8-1:0] IN_TKEEP,
    input IN_TLAST,
    output OUT_TVALID, input OUT_TREADY, output [W-1:0] OUT_TDATA, output [W/8-1:0] OUT_TKEEP
);
  reg [W-1:0] words[8192/(W/8)];
  reg [12:0] write_at, read_at;
  reg [3:0] reads_left;
  reg writing;
  wire [W-1:0] mask;

  for (genvar lane = 0; lane < W / 8; lane++) assign mask[8*lane+:8] = {8{S_WSTRB[lane]}};

  assign S_AWREADY = !writing && !S_BVALID;
  assign S_WREADY = writing;
  assign S_ARREADY = !S_RVALID;
  assign S_RDATA = words[read_at/(W/8)];
  assign S_RLAST = reads_left == 0;

  always @(posedge ACLK) begin
    if (S_AWVALID && S_AWREADY) {writing, write_at, S_BID} <= {1'b1, S_AWADDR, S_AWID};
    if (S_WVALID && S_WREADY) begin
      words[write_at/(W/8)] <= #1 words[write_at/(W/8)] & ~mask | S_WDATA & mask;
      write_at <= write_at + 13'(W / 8);
      if (S_WLAST) {writing, S_BVALID} <= 2'b01;
    end
    if (S_BVALID && S_BREADY) S_BVALID <= 0;
    if (S_ARVALID && S_ARREADY) begin
      {S_RVALID, read_at, reads_left, S_RID} <= {1'b1, S_ARADDR, S_ARLEN, S_ARID};
    end
    if (S_RVALID && S_RREADY) begin
      {S_RVALID, read_at, reads_left} <= {!S_RLAST, read_at + 13'(W / 8), reads_left - 1'b1};
    end
    if (ARESET) {writing, S_BVALID, S_RVALID} <= 0;
  end

  reg [31:0] countdown, packets;

  assign L_AWREADY = L_AWVALID && L_WVALID && !L_BVALID && L_AWADDR != `HANG;
  assign L_WREADY = L_AWREADY;
  assign L_ARREADY = !L_RVALID;

  always @(posedge ACLK) begin
    if (countdown != 0) countdown <= countdown - 1;
    if (countdown == 1) ALARM <= 1;
    if (IN_TVALID && IN_TREADY && IN_TLAST) packets <= packets + 1;
    if (L_BREADY) L_BVALID <= 0;
    if (L_RREADY) L_RVALID <= 0;
    if (L_AWREADY) begin
      {L_BVALID, L_BRESP} <= 3'b100;
      case (L_AWADDR)
        `COUNTDOWN: {ALARM, countdown} <= {1'b0, L_WDATA};
        `FATAL: $fatal(1, "told to die with %0d", L_WDATA);
        `FINISH: $finish;
        `DISPLAY: $display("%s %0d", `GREETING, L_WDATA);
        default: L_BRESP <= 2;
      endcase
    end
    if (L_ARVALID && L_ARREADY) begin
      L_RVALID <= 1;
      L_RDATA  <= L_ARADDR == 0 ? 32'(VERSION) : L_ARADDR == 1 ? packets : $rtoi($realtime * 1000);
    end
    if (ARESET) {L_BVALID, L_RVALID, ALARM, countdown, packets} <= 0;
  end

  assign {OUT_TVALID, IN_TREADY, OUT_TDATA, OUT_TKEEP} = {IN_TVALID, OUT_TREADY, ~IN_TDATA, IN_TKEEP};
endmodule
