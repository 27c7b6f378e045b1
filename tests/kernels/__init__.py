"""Real kernels, in OpenCL and Triton, and what compilers make of them."""
