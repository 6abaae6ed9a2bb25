// Says why a DMA operation cannot be run, if it cannot. It takes one axis in each cycle.
module maia_dma_checker
  import maia_address_pkg::*;
  import maia_descriptor_pkg::*;
  import maia_dma_pkg::*;
  import maia_queue_pkg::*;
(
    input logic clk,

    // The answer is there once `enable` has been high for a while, with the descriptor still.
    input logic enable,
    // The header is the queue's business.
    // verilator lint_off UNUSEDSIGNAL
    input descriptor_t descriptor,
    // verilator lint_on UNUSEDSIGNAL

    output logic         is_done,
    output queue_error_e error,
    output logic         is_empty,
    output logic [3:0]   element_bytes
);

  localparam logic [72:0] MOST_BYTES = 73'd1 << 40;

  // The lowest and the highest byte of an operand, from its address. Four strides of 64 bits, each
  // taken fewer than 2^32 times, cannot overflow it.
  typedef logic signed [98:0] reach_t;

  typedef struct packed {
    reach_t lowest;
    reach_t highest;
  } extent_t;

  logic [2:0] axis;
  logic [72:0] bytes;  // held just past the limit, since a later axis may still be empty
  extent_t source, destination;

  // 0 for a type that is RAW, MX or unknown.
  function automatic logic [3:0] scalar_bytes(logic [7:0] code);
    unique case (code)
      TYPE_U8, TYPE_I8, TYPE_E4M3, TYPE_E5M2: return 1;
      TYPE_U16, TYPE_I16, TYPE_F16, TYPE_BF16: return 2;
      TYPE_U32, TYPE_I32, TYPE_F32: return 4;
      default: return 0;
    endcase
  endfunction

  function automatic logic is_mx(logic [7:0] code);
    return code inside {TYPE_MXFP8, TYPE_MXFP6, TYPE_MXFP4};
  endfunction

  function automatic logic is_known(logic [7:0] code);
    return scalar_bytes(code) != 0 || is_mx(code);
  endfunction

  function automatic extent_t widened(extent_t extent, logic [63:0] stride, logic [31:0] length);
    reach_t span = reach_t'(signed'(stride)) * reach_t'({1'b0, length - 32'd1});
    if (span < 0) return '{extent.lowest + span, extent.highest};
    return '{extent.lowest, extent.highest + span};
  endfunction

  function automatic logic stays_in_its_area(extent_t extent, address_t address);
    address_t size = area_size(address);
    reach_t offset = reach_t'({1'b0, address & size - 64'd1});
    return offset + extent.lowest >= 0 && offset + extent.highest < reach_t'({1'b0, size});
  endfunction

  wire is_raw = descriptor.source_type == TYPE_RAW && descriptor.destination_type == TYPE_RAW;

  function automatic logic types_are_valid();
    if (descriptor.source_lane >= (is_mx(descriptor.source_type) ? 32 : 1)) return 1'b0;
    if (is_raw) return descriptor.mode == '0;
    return is_known(descriptor.source_type) && is_known(descriptor.destination_type) &&
        descriptor.element_size == 0;
  endfunction

  function automatic logic is_supported();
    return descriptor.opcode inside {OPCODE_COPY, OPCODE_FILL} &&
        descriptor.source_type == descriptor.destination_type && !is_mx(descriptor.source_type) &&
        !descriptor.mode.add && descriptor.pad_before == '0 && descriptor.pad_after == '0 &&
        descriptor.multicast_tiles == '0 && descriptor.multicast_clusters == '0;
  endfunction

  function automatic logic operands_are_valid();
    if (is_raw && !(descriptor.element_size inside {1, 2, 4, 8})) return 1'b0;
    if (bytes > MOST_BYTES || descriptor.index_address != 0) return 1'b0;
    return is_empty || stays_in_its_area(destination, descriptor.destination.address) &&
        (descriptor.opcode == OPCODE_FILL || stays_in_its_area(source, descriptor.source.address));
  endfunction

  function automatic queue_error_e first_flaw();
    if (!(descriptor.opcode inside {OPCODE_COPY, OPCODE_FILL, OPCODE_GATHER, OPCODE_SCATTER})) begin
      return QUEUE_ERROR_OPCODE;
    end
    if (!types_are_valid()) return QUEUE_ERROR_TYPES;
    if (!is_supported()) return QUEUE_ERROR_UNSUPPORTED;
    return operands_are_valid() ? QUEUE_ERROR_NONE : QUEUE_ERROR_OPERAND;
  endfunction

  assign element_bytes = is_raw ? descriptor.element_size[3:0] :
      scalar_bytes(descriptor.source_type);
  assign is_empty = bytes == 0;

  wire [31:0] length = descriptor.shape[axis[1:0]];

  // Nothing here needs a reset, since `enable` is low during one.
  always_ff @(posedge clk) begin
    is_done <= enable && axis == 3'(AXES);
    if (!enable) begin
      axis <= 0;
    end else if (axis == 3'(AXES)) begin
      error <= first_flaw();
    end else begin
      automatic extent_t element = '{0, reach_t'(element_bytes) - 1};
      automatic logic [72:0] more = (axis == 0 ? 73'(element_bytes) : bytes) * 73'(length);
      axis <= axis + 1;
      bytes <= more > MOST_BYTES ? MOST_BYTES + 1 : more;
      source <= widened(axis == 0 ? element : source, descriptor.source.stride[axis[1:0]], length);
      destination <= widened(
          axis == 0 ? element : destination, descriptor.destination.stride[axis[1:0]], length
      );
    end
  end

endmodule
