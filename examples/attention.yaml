# Causal attention of four heads that share their keys and values, on one tile's TTU and TVP.
version: 1
buffers:
  q:      {at: xpu0.cluster0.tile0.sram, shape: [4, 100, 64], type: bf16, load: attention_q.npy}
  k:      {at: xpu0.cluster0.tile0.sram, shape: [100, 64], type: bf16, load: attention_k.npy}
  v:      {at: xpu0.cluster0.tile0.sram, shape: [100, 64], type: bf16, load: attention_v.npy}
  scores: {at: xpu0.cluster0.tile0.sram, shape: [4, 100, 100], type: f32}
  shares: {at: xpu0.cluster0.tile0.sram, shape: [4, 100, 100], type: bf16}
  out:    {at: xpu0.cluster0.tile0.sram, shape: [4, 100, 64], type: f32, save: attention_out.npy}
semaphores:
  scored: {at: xpu0.cluster0.tile0.sync}
  shared: {at: xpu0.cluster0.tile0.sync}
queues:
  xpu0.cluster0.tile0.ttu:
    - matmul: {a: q, b: k, to: scores, signal: scored}
    - matmul: {a: shares, b: v, transpose: b, to: out, wait: shared}
  xpu0.cluster0.tile0.tvp:
    - softmax: {from: scores, to: shares, scale: 0.125, causal: true, wait: scored, signal: shared}
