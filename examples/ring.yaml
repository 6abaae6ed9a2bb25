# Passes a matrix from the host round the four XPUs and back. Each signals the next across the
# network. The steps from 0 to 1 and from 2 to 3 use a pair's own links; the other uses the switch.
version: 1

buffers:
  sent:     {at: host, shape: [256, 512], type: f32, load: a.npy}
  first:    &empty {at: xpu1.io0.sram, shape: [256, 512], type: f32}
  second:   {<<: *empty, at: xpu2.io0.sram}
  third:    {<<: *empty, at: xpu3.io0.sram}
  returned: {<<: *empty, at: host, expect: a.npy}

semaphores:
  at1: {at: xpu1.sync}
  at2: {at: xpu2.sync}
  at3: {at: xpu3.sync}

queues:
  xpu0.dma:
    - copy: {from: sent, to: first, signal: at1}
  xpu1.dma:
    - copy: {from: first, to: second, wait: at1, signal: at2}
  xpu2.dma:
    - copy: {from: second, to: third, wait: at2, signal: at3}
  xpu3.dma:
    - copy: {from: third, to: returned, wait: at3}
