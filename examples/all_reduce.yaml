# All-reduce: every XPU's buffer becomes the sum of all four, by a reduce-scatter and an all-gather.
# Axis 0 is the block, and axis 1 the half that one of an XPU's two queues moves. Half 0 crosses
# the pair links first and half 1 the switch first, so both kinds of link are always busy.
version: 1

buffers:
  x0: {at: xpu0.hbm0, shape: [4, 2, 65536], type: f32, load: rank0.npy, expect: sum.npy}
  x1: {at: xpu1.hbm0, shape: [4, 2, 65536], type: f32, load: rank1.npy, expect: sum.npy}
  x2: {at: xpu2.hbm0, shape: [4, 2, 65536], type: f32, load: rank2.npy, expect: sum.npy}
  x3: {at: xpu3.hbm0, shape: [4, 2, 65536], type: f32, load: rank3.npy, expect: sum.npy}

semaphores:
  summed0a: {at: xpu0.sync}
  summed0b: {at: xpu0.sync}
  summed1a: {at: xpu1.sync}
  summed1b: {at: xpu1.sync}
  summed2a: {at: xpu2.sync}
  summed2b: {at: xpu2.sync}
  summed3a: {at: xpu3.sync}
  summed3b: {at: xpu3.sync}
  reduced0a: {at: xpu0.sync}
  reduced0b: {at: xpu0.sync}
  reduced1a: {at: xpu1.sync}
  reduced1b: {at: xpu1.sync}
  reduced2a: {at: xpu2.sync}
  reduced2b: {at: xpu2.sync}
  reduced3a: {at: xpu3.sync}
  reduced3b: {at: xpu3.sync}
  gathered0a: {at: xpu0.sync}
  gathered0b: {at: xpu0.sync}
  gathered1a: {at: xpu1.sync}
  gathered1b: {at: xpu1.sync}
  gathered2a: {at: xpu2.sync}
  gathered2b: {at: xpu2.sync}
  gathered3a: {at: xpu3.sync}
  gathered3b: {at: xpu3.sync}

queues:
  xpu0.cluster0.dma:
    - copy: {from: "x1[0:3:2, 0]", to: "x0[0:3:2, 0]", add: true, signal: summed2a}
    - copy: {from: "x2[0, 0]", to: "x0[0, 0]", add: true, wait: summed0a, signal: reduced2a}
    - copy: {from: "x2[2, 0]", to: "x0[2, 0]", wait: reduced0a, signal: gathered1a}
    - copy: {from: "x1[1:4:2, 0]", to: "x0[1:4:2, 0]", wait: gathered0a}
  xpu0.cluster1.dma:
    - copy: {from: "x2[0:2, 1]", to: "x0[0:2, 1]", add: true, signal: summed1b}
    - copy: {from: "x1[0, 1]", to: "x0[0, 1]", add: true, wait: summed0b, signal: reduced1b}
    - copy: {from: "x1[1, 1]", to: "x0[1, 1]", wait: reduced0b, signal: gathered2b}
    - copy: {from: "x2[2:4, 1]", to: "x0[2:4, 1]", wait: gathered0b}
  xpu1.cluster0.dma:
    - copy: {from: "x0[1:4:2, 0]", to: "x1[1:4:2, 0]", add: true, signal: summed3a}
    - copy: {from: "x3[1, 0]", to: "x1[1, 0]", add: true, wait: summed1a, signal: reduced3a}
    - copy: {from: "x3[3, 0]", to: "x1[3, 0]", wait: reduced1a, signal: gathered0a}
    - copy: {from: "x0[0:3:2, 0]", to: "x1[0:3:2, 0]", wait: gathered1a}
  xpu1.cluster1.dma:
    - copy: {from: "x3[0:2, 1]", to: "x1[0:2, 1]", add: true, signal: summed0b}
    - copy: {from: "x0[1, 1]", to: "x1[1, 1]", add: true, wait: summed1b, signal: reduced0b}
    - copy: {from: "x0[0, 1]", to: "x1[0, 1]", wait: reduced1b, signal: gathered3b}
    - copy: {from: "x3[2:4, 1]", to: "x1[2:4, 1]", wait: gathered1b}
  xpu2.cluster0.dma:
    - copy: {from: "x3[0:3:2, 0]", to: "x2[0:3:2, 0]", add: true, signal: summed0a}
    - copy: {from: "x0[2, 0]", to: "x2[2, 0]", add: true, wait: summed2a, signal: reduced0a}
    - copy: {from: "x0[0, 0]", to: "x2[0, 0]", wait: reduced2a, signal: gathered3a}
    - copy: {from: "x3[1:4:2, 0]", to: "x2[1:4:2, 0]", wait: gathered2a}
  xpu2.cluster1.dma:
    - copy: {from: "x0[2:4, 1]", to: "x2[2:4, 1]", add: true, signal: summed3b}
    - copy: {from: "x3[2, 1]", to: "x2[2, 1]", add: true, wait: summed2b, signal: reduced3b}
    - copy: {from: "x3[3, 1]", to: "x2[3, 1]", wait: reduced2b, signal: gathered0b}
    - copy: {from: "x0[0:2, 1]", to: "x2[0:2, 1]", wait: gathered2b}
  xpu3.cluster0.dma:
    - copy: {from: "x2[1:4:2, 0]", to: "x3[1:4:2, 0]", add: true, signal: summed1a}
    - copy: {from: "x1[3, 0]", to: "x3[3, 0]", add: true, wait: summed3a, signal: reduced1a}
    - copy: {from: "x1[1, 0]", to: "x3[1, 0]", wait: reduced3a, signal: gathered2a}
    - copy: {from: "x2[0:3:2, 0]", to: "x3[0:3:2, 0]", wait: gathered3a}
  xpu3.cluster1.dma:
    - copy: {from: "x1[2:4, 1]", to: "x3[2:4, 1]", add: true, signal: summed2b}
    - copy: {from: "x2[3, 1]", to: "x3[3, 1]", add: true, wait: summed3b, signal: reduced2b}
    - copy: {from: "x2[2, 1]", to: "x3[2, 1]", wait: reduced3b, signal: gathered1b}
    - copy: {from: "x1[0:2, 1]", to: "x3[0:2, 1]", wait: gathered3b}
