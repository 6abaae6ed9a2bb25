// What an engine must know of the address map. <maia/address.h> defines it.
package maia_address_pkg;

  typedef logic [63:0] address_t;

  // Bits 55 to 32 of a global address.
  typedef struct packed {
    logic [13:0] xpu;
    logic [4:0]  group;
    logic [4:0]  member;
  } unit_t;

  // Names a semaphore.
  typedef struct packed {
    unit_t unit;
    logic [7:0] number;
  } handle_t;

  localparam address_t HOST_BASE = 64'h0020_0000_0000_0000;
  localparam address_t HOST_SIZE = 64'h0020_0000_0000_0000;
  localparam address_t XPU_BASE = 64'h0040_0000_0000_0000;
  localparam address_t XPU_SIZE = 64'h0000_0400_0000_0000;
  localparam address_t MAX_XPUS = 12288;
  localparam address_t UNIT_SIZE = 64'h0000_0001_0000_0000;
  localparam address_t HBM_OFFSET = 64'h0000_0300_0000_0000;
  localparam address_t HBM_REGION_SIZE = 64'h0000_0040_0000_0000;
  localparam int unsigned SYNC_OFFSET = 'h10000;

  // The size of the unit, HBM region or host that holds `address`. Each is aligned to its size.
  function automatic address_t area_size(address_t address);
    if (address - HOST_BASE < HOST_SIZE) return HOST_SIZE;
    if (address - XPU_BASE < MAX_XPUS * XPU_SIZE && address % XPU_SIZE >= HBM_OFFSET) begin
      return HBM_REGION_SIZE;
    end
    return UNIT_SIZE;
  endfunction

  // Whether `other` is `own` itself, its cluster or its device.
  function automatic logic is_at_or_above(unit_t other, unit_t own);
    return other == own || other == {own.xpu, own.group, 5'd0} || other == {own.xpu, 10'd0};
  endfunction

  // A semaphore's register in the array that starts at `offset` of its synchronizer.
  function automatic address_t semaphore_register(handle_t handle, int unsigned offset);
    return {8'd0, handle.unit, SYNC_OFFSET + offset + 4 * 32'(handle.number)};
  endfunction

endpackage
