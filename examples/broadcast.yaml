# Broadcast: XPU 0's buffer reaches the other three in two steps.
# Axis 0 is the block, and axis 1 the half that one of an XPU's two queues moves. Half 0 crosses
# the pair links first and half 1 the switch first, so both kinds of link are always busy.
version: 1

buffers:
  x0: {at: xpu0.hbm0, shape: [4, 2, 65536], type: f32, load: rank0.npy}
  x1: {at: xpu1.hbm0, shape: [4, 2, 65536], type: f32, expect: rank0.npy}
  x2: {at: xpu2.hbm0, shape: [4, 2, 65536], type: f32, expect: rank0.npy}
  x3: {at: xpu3.hbm0, shape: [4, 2, 65536], type: f32, expect: rank0.npy}

semaphores:
  relayed1b: {at: xpu1.sync}
  relayed2a: {at: xpu2.sync}
  relayed3a: {at: xpu3.sync}
  relayed3b: {at: xpu3.sync}

queues:
  xpu1.cluster0.dma:
    - copy: {from: "x0[:, 0]", to: "x1[:, 0]", signal: [relayed2a, relayed3a]}
  xpu1.cluster1.dma:
    - copy: {from: "x0[:, 1]", to: "x1[:, 1]", wait: relayed1b}
  xpu2.cluster0.dma:
    - copy: {from: "x0[:, 0]", to: "x2[:, 0]", wait: relayed2a}
  xpu2.cluster1.dma:
    - copy: {from: "x0[:, 1]", to: "x2[:, 1]", signal: [relayed1b, relayed3b]}
  xpu3.cluster0.dma:
    - copy: {from: "x1[:, 0]", to: "x3[:, 0]", wait: relayed3a}
  xpu3.cluster1.dma:
    - copy: {from: "x2[:, 1]", to: "x3[:, 1]", wait: relayed3b}
