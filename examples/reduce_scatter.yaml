# Reduce-scatter: XPU R ends with the sum of block R of all four buffers.
# Axis 0 is the block, and axis 1 the half that one of an XPU's two queues moves. Half 0 crosses
# the pair links first and half 1 the switch first, so both kinds of link are always busy.
version: 1

buffers:
  x0: {at: xpu0.hbm0, shape: [4, 2, 65536], type: f32, load: rank0.npy}
  x1: {at: xpu1.hbm0, shape: [4, 2, 65536], type: f32, load: rank1.npy}
  x2: {at: xpu2.hbm0, shape: [4, 2, 65536], type: f32, load: rank2.npy}
  x3: {at: xpu3.hbm0, shape: [4, 2, 65536], type: f32, load: rank3.npy}
  sum0: {at: xpu0.hbm0, shape: [2, 65536], type: f32, expect: sum_block0.npy}
  sum1: {at: xpu1.hbm0, shape: [2, 65536], type: f32, expect: sum_block1.npy}
  sum2: {at: xpu2.hbm0, shape: [2, 65536], type: f32, expect: sum_block2.npy}
  sum3: {at: xpu3.hbm0, shape: [2, 65536], type: f32, expect: sum_block3.npy}

semaphores:
  summed0a: {at: xpu0.sync}
  summed0b: {at: xpu0.sync}
  summed1a: {at: xpu1.sync}
  summed1b: {at: xpu1.sync}
  summed2a: {at: xpu2.sync}
  summed2b: {at: xpu2.sync}
  summed3a: {at: xpu3.sync}
  summed3b: {at: xpu3.sync}

queues:
  xpu0.cluster0.dma:
    - copy: {from: "x1[0:3:2, 0]", to: "x0[0:3:2, 0]", add: true, signal: summed2a}
    - copy: {from: "x2[0, 0]", to: "x0[0, 0]", add: true, wait: summed0a}
    - copy: {from: "x0[0, 0]", to: "sum0[0]"}
  xpu0.cluster1.dma:
    - copy: {from: "x2[0:2, 1]", to: "x0[0:2, 1]", add: true, signal: summed1b}
    - copy: {from: "x1[0, 1]", to: "x0[0, 1]", add: true, wait: summed0b}
    - copy: {from: "x0[0, 1]", to: "sum0[1]"}
  xpu1.cluster0.dma:
    - copy: {from: "x0[1:4:2, 0]", to: "x1[1:4:2, 0]", add: true, signal: summed3a}
    - copy: {from: "x3[1, 0]", to: "x1[1, 0]", add: true, wait: summed1a}
    - copy: {from: "x1[1, 0]", to: "sum1[0]"}
  xpu1.cluster1.dma:
    - copy: {from: "x3[0:2, 1]", to: "x1[0:2, 1]", add: true, signal: summed0b}
    - copy: {from: "x0[1, 1]", to: "x1[1, 1]", add: true, wait: summed1b}
    - copy: {from: "x1[1, 1]", to: "sum1[1]"}
  xpu2.cluster0.dma:
    - copy: {from: "x3[0:3:2, 0]", to: "x2[0:3:2, 0]", add: true, signal: summed0a}
    - copy: {from: "x0[2, 0]", to: "x2[2, 0]", add: true, wait: summed2a}
    - copy: {from: "x2[2, 0]", to: "sum2[0]"}
  xpu2.cluster1.dma:
    - copy: {from: "x0[2:4, 1]", to: "x2[2:4, 1]", add: true, signal: summed3b}
    - copy: {from: "x3[2, 1]", to: "x2[2, 1]", add: true, wait: summed2b}
    - copy: {from: "x2[2, 1]", to: "sum2[1]"}
  xpu3.cluster0.dma:
    - copy: {from: "x2[1:4:2, 0]", to: "x3[1:4:2, 0]", add: true, signal: summed1a}
    - copy: {from: "x1[3, 0]", to: "x3[3, 0]", add: true, wait: summed3a}
    - copy: {from: "x3[3, 0]", to: "sum3[0]"}
  xpu3.cluster1.dma:
    - copy: {from: "x1[2:4, 1]", to: "x3[2:4, 1]", add: true, signal: summed2b}
    - copy: {from: "x2[3, 1]", to: "x3[3, 1]", add: true, wait: summed3b}
    - copy: {from: "x3[3, 1]", to: "sum3[1]"}
