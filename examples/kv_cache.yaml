# A paged KV cache in MXFP4: append new tokens to the pages that a table names, then read a
# sequence's pages back as bf16 into every tile of a cluster.
version: 1
buffers:
  tokens: {at: host, shape: [3, 16, 128], type: f32, load: kv_tokens.npy}
  table:  {at: xpu0.cluster0.sram, shape: [3], type: u32, load: kv_table.npy}
  cache:  {at: xpu0.hbm0, shape: [1024, 16, 128], type: mxfp4}
  keys:   {at: xpu0.cluster0.tile*.sram, shape: [3, 16, 128], type: bf16, expect: kv_tokens.npy}
queues:
  xpu0.cluster0.dma:
    - scatter: {from: tokens, to: cache, index: table}
    - gather: {from: cache, to: keys, index: table, multicast: {tiles: all}}
