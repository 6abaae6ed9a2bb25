# Calls main, and gives its result to the virt board's finisher.
    .section .text.start, "ax"
    .globl _start
_start:
    la sp, stack_top
    li t0, 1 << 13      # mstatus.FS: floating point on
    csrs mstatus, t0
    call main
    li t0, 0x5555
    beqz a0, 1f
    slli a0, a0, 16
    li t0, 0x3333
    or t0, t0, a0
1:  li t1, 0x100000
    sw t0, 0(t1)
2:  j 2b
