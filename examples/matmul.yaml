# A matrix product in MXFP4 on the twelve tiles of a cluster. Each takes 64 rows of A, quantises
# them and B as it loads them, and writes its rows of C back.
version: 1
buffers:
  a: {at: xpu0.hbm0, shape: [12, 64, 512], type: f32, load: matmul_a.npy}
  b: {at: xpu0.hbm0, shape: [256, 512], type: f32, load: matmul_b.npy}
  c: {at: xpu0.hbm0, shape: [12, 64, 256], type: f32, expect: matmul_c.npy}
  near_a: {at: xpu0.cluster0.tile*.sram, shape: [64, 512], type: mxfp4}
  near_b: {at: xpu0.cluster0.tile*.sram, shape: [256, 512], type: mxfp4}
  near_c: {at: xpu0.cluster0.tile*.sram, shape: [64, 256], type: f32}
semaphores:
  loaded: {at: xpu0.cluster0.tile*.sync}
  multiplied: {at: xpu0.cluster0.tile*.sync}
queues:
  xpu0.cluster0.tile*.dma:
    - copy: {from: "a[tile]", to: near_a}
    - copy: {from: b, to: near_b, signal: loaded}
    - copy: {from: near_c, to: "c[tile]", wait: multiplied}
  xpu0.cluster0.tile*.ttu:
    - matmul: {a: near_a, b: near_b, to: near_c, wait: loaded, signal: multiplied}
