// A small DMA engine: APB4 registers, an AXI4 manager with 32-bit addresses, and an interrupt.
// It copies whole words, a burst at a time. word_dma.h describes the registers.
module word_dma #(
    parameter int DATA_WIDTH = 32,
    parameter int BURST_BEATS = 16
) (
    input  logic clk,
    input  logic rst_n,
    output logic idle,
    output logic irq,

    input  logic        s_apb_psel,
    input  logic        s_apb_penable,
    input  logic        s_apb_pwrite,
    input  logic [11:0] s_apb_paddr,
    input  logic [31:0] s_apb_pwdata,
    output logic [31:0] s_apb_prdata,
    output logic        s_apb_pslverr,

    output logic        m_axi_arvalid,
    input  logic        m_axi_arready,
    output logic [31:0] m_axi_araddr,
    output logic [ 7:0] m_axi_arlen,

    input  logic                  m_axi_rvalid,
    output logic                  m_axi_rready,
    input  logic [DATA_WIDTH-1:0] m_axi_rdata,
    input  logic [           1:0] m_axi_rresp,
    input  logic                  m_axi_rlast,

    output logic        m_axi_awvalid,
    input  logic        m_axi_awready,
    output logic [31:0] m_axi_awaddr,
    output logic [ 7:0] m_axi_awlen,

    output logic                  m_axi_wvalid,
    input  logic                  m_axi_wready,
    output logic [DATA_WIDTH-1:0] m_axi_wdata,
    output logic                  m_axi_wlast,

    input  logic       m_axi_bvalid,
    output logic       m_axi_bready,
    input  logic [1:0] m_axi_bresp
);
  localparam int WordBytes = DATA_WIDTH / 8;
  localparam logic [31:0] Identity = 32'h414d4457;  // "WDMA"

  typedef enum logic [11:0] {
    ID          = 12'h00,
    SOURCE      = 12'h04,
    DESTINATION = 12'h08,
    BYTES       = 12'h0c,
    START       = 12'h10,
    STATUS      = 12'h14
  } register_e;

  typedef enum logic [2:0] {
    IDLE,
    PLAN,
    ASK_READ,
    READ,
    ASK_WRITE,
    WRITE,
    AWAIT_ANSWER
  } state_e;

  state_e state;
  logic [31:0] source, destination, bytes, beats;
  logic done, failed;
  logic [DATA_WIDTH-1:0] buffer[BURST_BEATS];
  logic [$clog2(BURST_BEATS)-1:0] beat;

  function automatic logic [31:0] least(logic [31:0] a, logic [31:0] b);
    return a < b ? a : b;
  endfunction

  // No burst may cross a 4 KiB boundary.
  function automatic logic [31:0] room_at(logic [11:0] address);
    return 32'h1000 - 32'(address);
  endfunction

  assign idle = state == IDLE;
  assign irq = done;

  assign m_axi_arvalid = state == ASK_READ;
  assign m_axi_araddr = source;
  assign m_axi_arlen = 8'(beats - 1);
  assign m_axi_rready = state == READ;
  assign m_axi_awvalid = state == ASK_WRITE;
  assign m_axi_awaddr = destination;
  assign m_axi_awlen = 8'(beats - 1);
  assign m_axi_wvalid = state == WRITE;
  assign m_axi_wdata = buffer[beat];
  assign m_axi_wlast = 32'(beat) == beats - 1;
  assign m_axi_bready = state == AWAIT_ANSWER;

  always_comb begin
    s_apb_prdata  = '0;
    s_apb_pslverr = s_apb_pwrite && !idle;
    case (s_apb_paddr)
      ID: s_apb_prdata = Identity;
      SOURCE: s_apb_prdata = source;
      DESTINATION: s_apb_prdata = destination;
      BYTES: s_apb_prdata = bytes;
      START: ;
      STATUS: s_apb_prdata = {29'b0, failed, done, !idle};
      default: s_apb_pslverr = 1'b1;
    endcase
  end

  always_ff @(posedge clk) begin
    if (m_axi_rvalid && m_axi_rready) buffer[beat] <= m_axi_rdata;
  end

  always_ff @(posedge clk or negedge rst_n) begin
    if (!rst_n) begin
      state <= IDLE;
      {source, destination, bytes, beats, beat, done, failed} <= '0;
    end else begin
      unique case (state)
        IDLE:
        if (s_apb_psel && s_apb_penable && s_apb_pwrite) begin
          case (s_apb_paddr)
            SOURCE: source <= s_apb_pwdata;
            DESTINATION: destination <= s_apb_pwdata;
            BYTES: bytes <= s_apb_pwdata;
            START: begin
              state  <= PLAN;
              done   <= 1'b0;
              failed <= (source | destination | bytes) % WordBytes != 0;
            end
            STATUS: {done, failed} <= '0;
            default: ;
          endcase
        end
        PLAN:
        if (bytes == 0 || failed) begin
          state <= IDLE;
          done  <= 1'b1;
        end else begin
          state <= ASK_READ;
          beats <= least(least(bytes, BURST_BEATS * WordBytes),
                         least(room_at(source[11:0]), room_at(destination[11:0]))) / WordBytes;
        end
        ASK_READ: if (m_axi_arready) state <= READ;
        READ:
        if (m_axi_rvalid) begin
          beat   <= m_axi_rlast ? '0 : beat + 1'b1;
          failed <= failed || m_axi_rresp != 0;
          if (m_axi_rlast) state <= failed || m_axi_rresp != 0 ? PLAN : ASK_WRITE;
        end
        ASK_WRITE: if (m_axi_awready) state <= WRITE;
        WRITE:
        if (m_axi_wready) begin
          beat <= m_axi_wlast ? '0 : beat + 1'b1;
          if (m_axi_wlast) state <= AWAIT_ANSWER;
        end
        AWAIT_ANSWER:
        if (m_axi_bvalid) begin
          state <= PLAN;
          failed <= m_axi_bresp != 0;
          source <= source + beats * WordBytes;
          destination <= destination + beats * WordBytes;
          bytes <= bytes - beats * WordBytes;
        end
        default: state <= IDLE;
      endcase
    end
  end
endmodule
