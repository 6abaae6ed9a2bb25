scratchpad.sv
