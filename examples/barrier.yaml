# Barrier: each XPU marks its row of a board, signals the others, and waits for all three of them.
# Only then does it look, so each sees every mark.
version: 1

buffers:
  board: {at: xpu0.hbm0, shape: [4, 1024], type: u32}
  seen0: {at: xpu0.hbm0, shape: [4, 1024], type: u32, expect: board.npy}
  seen1: {at: xpu1.hbm0, shape: [4, 1024], type: u32, expect: board.npy}
  seen2: {at: xpu2.hbm0, shape: [4, 1024], type: u32, expect: board.npy}
  seen3: {at: xpu3.hbm0, shape: [4, 1024], type: u32, expect: board.npy}

semaphores:
  arrived0: {at: xpu0.sync}
  arrived1: {at: xpu1.sync}
  arrived2: {at: xpu2.sync}
  arrived3: {at: xpu3.sync}

queues:
  xpu0.dma:
    - fill: {to: "board[0]", value: 1, signal: [arrived1, arrived2, arrived3]}
    - copy: {from: board, to: seen0, wait: {sem: arrived0, count: 3}}
  xpu1.dma:
    - fill: {to: "board[1]", value: 2, signal: [arrived0, arrived2, arrived3]}
    - copy: {from: board, to: seen1, wait: {sem: arrived1, count: 3}}
  xpu2.dma:
    - fill: {to: "board[2]", value: 3, signal: [arrived0, arrived1, arrived3]}
    - copy: {from: board, to: seen2, wait: {sem: arrived2, count: 3}}
  xpu3.dma:
    - fill: {to: "board[3]", value: 4, signal: [arrived0, arrived1, arrived2]}
    - copy: {from: board, to: seen3, wait: {sem: arrived3, count: 3}}
