// What the blocks' APB4 register ports share. Registers are reached 32 bits at a time.
package maia_apb_pkg;

  // Whether `address` names one of `count` words that lie `stride` bytes apart from `offset` on.
  function automatic logic hits(logic [31:0] address, int unsigned offset, int unsigned count = 1,
                                int unsigned stride = 4);
    return address - offset < count * stride && (address - offset) % stride == 0;
  endfunction

  // `old`, with the bytes that `strobes` names taken from `data`.
  function automatic logic [31:0] merged(logic [31:0] old, logic [31:0] data, logic [3:0] strobes);
    logic [31:0] mask = {{8{strobes[3]}}, {8{strobes[2]}}, {8{strobes[1]}}, {8{strobes[0]}}};
    return old & ~mask | data & mask;
  endfunction

endpackage
