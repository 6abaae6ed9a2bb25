# The stock kernels. <maia/stock_kernels.h> has their arguments.

foreach(name gemm attention moe)
    maia_kernel(${name} ${name}.c worker.c)
endforeach()
