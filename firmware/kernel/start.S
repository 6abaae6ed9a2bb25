/* A kernel's start-up code. Firmware has zeroed its memory, and passes the launch in a0. */

    .option norelax /* gp cannot be used to find gp */

    .section .text.start, "ax"
    .global _start
    .type _start, @function
_start:
    .cfi_startproc
    .cfi_undefined ra
    lla gp, __global_pointer$
    lla sp, __stack
    lla tp, __tls_base
    mv s0, a0
    call __libc_init_array
    mv a0, s0
    call maia_kernel
    call exit
    .cfi_endproc
    .size _start, . - _start
