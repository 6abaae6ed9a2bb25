# A tile transposes part of a matrix, and its cluster sends the result to another XPU.
# Without the wait, the cluster would send zeros.
version: 1

buffers:
  a:   {at: xpu0.hbm0, shape: [256, 512], type: f32, load: a.npy}
  mid: {at: xpu0.cluster0.tile3.sram, shape: [256, 128], type: f32}
  out: {at: xpu2.hbm1, shape: [256, 128], type: f32, expect: a_part.npy, save: out.npy}

semaphores:
  staged: {at: xpu0.cluster0.sync}

queues:
  xpu0.cluster0.tile3.dma:
    - copy: {from: "a[0:128, ::2]", to: mid, permute: [1, 0], signal: staged}
  xpu0.cluster0.dma:
    - copy: {from: mid, to: out, wait: staged}
