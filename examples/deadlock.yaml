# Two queues that each wait for the other. The run ends with status 3 and says so.
version: 1

semaphores:
  ping: {at: xpu0.sync}
  pong: {at: xpu1.sync}

queues:
  xpu0.dma:
    - wait: ping
    - signal: pong
  xpu1.dma:
    - wait: pong
    - signal: ping
