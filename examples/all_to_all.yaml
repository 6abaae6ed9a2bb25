# All-to-all: block S of XPU R's source becomes block R of XPU S's result. On each XPU, one queue
# serves the pair while the other crosses the switch.
version: 1

buffers:
  x0: {at: xpu0.hbm0, shape: [4, 2, 65536], type: f32, load: rank0.npy}
  x1: {at: xpu1.hbm0, shape: [4, 2, 65536], type: f32, load: rank1.npy}
  x2: {at: xpu2.hbm0, shape: [4, 2, 65536], type: f32, load: rank2.npy}
  x3: {at: xpu3.hbm0, shape: [4, 2, 65536], type: f32, load: rank3.npy}
  y0: {at: xpu0.hbm0, shape: [4, 2, 65536], type: f32, expect: exchanged0.npy}
  y1: {at: xpu1.hbm0, shape: [4, 2, 65536], type: f32, expect: exchanged1.npy}
  y2: {at: xpu2.hbm0, shape: [4, 2, 65536], type: f32, expect: exchanged2.npy}
  y3: {at: xpu3.hbm0, shape: [4, 2, 65536], type: f32, expect: exchanged3.npy}

queues:
  xpu0.cluster0.dma:
    - copy: {from: "x0[0]", to: "y0[0]"}
    - copy: {from: "x1[0]", to: "y0[1]"}
  xpu0.cluster1.dma:
    - copy: {from: "x2[0]", to: "y0[2]"}
    - copy: {from: "x3[0]", to: "y0[3]"}
  xpu1.cluster0.dma:
    - copy: {from: "x1[1]", to: "y1[1]"}
    - copy: {from: "x0[1]", to: "y1[0]"}
  xpu1.cluster1.dma:
    - copy: {from: "x3[1]", to: "y1[3]"}
    - copy: {from: "x2[1]", to: "y1[2]"}
  xpu2.cluster0.dma:
    - copy: {from: "x2[2]", to: "y2[2]"}
    - copy: {from: "x3[2]", to: "y2[3]"}
  xpu2.cluster1.dma:
    - copy: {from: "x0[2]", to: "y2[0]"}
    - copy: {from: "x1[2]", to: "y2[1]"}
  xpu3.cluster0.dma:
    - copy: {from: "x3[3]", to: "y3[3]"}
    - copy: {from: "x2[3]", to: "y3[2]"}
  xpu3.cluster1.dma:
    - copy: {from: "x1[3]", to: "y3[1]"}
    - copy: {from: "x0[3]", to: "y3[0]"}
