#pragma once

// Has GCC compile a function's plain loops once more for AVX2, and the loader choose. The choice is
// made before ThreadSanitizer has started, which that cannot bear.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define CHIRPGRID_WIDE_VECTORS __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define CHIRPGRID_WIDE_VECTORS
#endif
