// What the parts of the DMA engine pass to each other.
package maia_dma_pkg;
  import maia_address_pkg::*;
  import maia_descriptor_pkg::*;

  localparam int unsigned BEAT_BYTES = 64;
  localparam int unsigned BURST_BYTES = 2048;  // a burst crosses no multiple of it
  localparam int unsigned AXES = 4;

  typedef logic [8*BEAT_BYTES-1:0] beat_t;
  typedef logic [5:0] lane_t;  // a byte's place in a beat
  typedef logic [6:0] beat_bytes_t;
  typedef logic [11:0] burst_bytes_t;
  typedef logic [40:0] job_bytes_t;

  // ARUSER and AWUSER.
  typedef struct packed {
    logic [31:0] key;
    logic [15:0] context_;
  } user_t;

  // RUSER and BUSER: why an access has ended in an error.
  typedef enum logic [1:0] {
    CAUSE_BUS_ERROR,
    CAUSE_OUT_OF_REACH,
    CAUSE_FORBIDDEN,
    CAUSE_POISON
  } cause_e;

  // A copy reads and writes. A job that only writes repeats its pattern, and one that only reads
  // leaves its bytes in the buffer.
  typedef struct packed {
    logic reads;
    logic writes;
    operand_t source;
    operand_t destination;
    logic [AXES-1:0][31:0] shape;
    logic [3:0] element_bytes;
    logic [63:0] pattern;
    user_t user;
  } job_t;

  typedef struct packed {
    logic failed;
    logic was_write;
    cause_e cause;
    address_t address;
  } outcome_t;

  typedef struct packed {
    address_t address;
    burst_bytes_t bytes;
  } burst_t;

  // The registers that software sets, and those that it reads.
  typedef struct packed {
    address_t ring_base;
    logic [31:0] ring_entries;
    logic [31:0] doorbell;
    logic [31:0] context_;
  } settings_t;

  typedef struct packed {
    maia_queue_pkg::queue_state_e state;
    maia_queue_pkg::queue_error_e error;
    logic [31:0] head;
    address_t current;
    address_t error_address;
    logic [31:0] tag;
  } progress_t;

  // AxLEN of a burst that starts at `lane`.
  function automatic logic [7:0] burst_length(lane_t lane, burst_bytes_t bytes);
    return 8'((32'(lane) + 32'(bytes) - 1) / BEAT_BYTES);
  endfunction

  // AxSIZE: the narrowest beat that holds the burst, so that a register sees its own width.
  function automatic logic [2:0] burst_size(lane_t lane, burst_bytes_t bytes);
    logic [12:0] differing = 13'(lane) ^ (13'(lane) + 13'(bytes) - 1);
    for (int size = 0; size < $bits(lane_t); size++) begin
      if (differing >> size == 0) return 3'(size);
    end
    return 3'($bits(lane_t));
  endfunction

  // How many of `bytes` fit in a beat from `lane` on.
  function automatic beat_bytes_t bytes_in_beat(lane_t lane, burst_bytes_t bytes);
    beat_bytes_t room = beat_bytes_t'(BEAT_BYTES) - beat_bytes_t'(lane);
    return bytes < burst_bytes_t'(room) ? beat_bytes_t'(bytes) : room;
  endfunction

  function automatic beat_t low_bytes(beat_t data, beat_bytes_t bytes);
    return data & ~({$bits(beat_t) {1'b1}} << 8 * bytes);
  endfunction

endpackage
