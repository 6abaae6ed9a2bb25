// The scratchpad's commands, by word.
`define COUNTDOWN 0
`define FATAL 1
`define FINISH 2
`define DISPLAY 3
`define HANG 4
