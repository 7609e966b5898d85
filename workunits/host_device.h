#pragma once

// Marks the few functions that CUDA kernels share with host code.
#ifdef __CUDACC__
#define CHIRPGRID_HOST_DEVICE __host__ __device__
#else
#define CHIRPGRID_HOST_DEVICE
#endif
