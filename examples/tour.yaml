# Transposes sixteen matrices, one in each cluster of the node, using all 192 tiles.
# Each matrix crosses the network into its cluster's HBM, goes down through the cluster's SRAM to
# its twelve tiles, and comes back transposed to the last XPU.
version: 1

buffers:
  input:   {at: xpu0.hbm0, shape: [4, 4, 768, 128], type: f32, load: matrices.npy}
  matrix:  {at: xpu*.hbm*, shape: [768, 128], type: f32}
  rows:    {at: xpu*.cluster*.sram, shape: [768, 128], type: f32}
  strip:   {at: xpu*.cluster*.tile*.sram, shape: [128, 64], type: f32}
  columns: {at: xpu*.cluster*.sram, shape: [128, 768], type: f32}
  output:
    at: xpu3.hbm3
    shape: [4, 4, 128, 768]
    type: f32
    expect: matrices_transposed.npy
    save: tour_output.npy

semaphores:
  staged:     {at: xpu*.cluster*.sync}
  transposed: {at: xpu*.cluster*.sync}

queues:
  xpu*.cluster*.dma:
    - copy: {from: "input[xpu, cluster]", to: matrix}
    - copy: {from: matrix, to: rows, signal: {sem: staged, count: 12}}
    - copy: {from: columns, to: "output[xpu, cluster]", wait: {sem: transposed, count: 12}}

  # Each tile takes every twelfth row.
  xpu*.cluster*.tile*.dma:
    - copy: {from: "rows[tile::12]", to: strip, permute: [1, 0], wait: staged}
    - copy: {from: strip, to: "columns[:, tile::12]", signal: transposed}
