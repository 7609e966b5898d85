// What all kernels use. They are OpenCL C 1.2 in float32, and work-items meet only at barriers.
// Every launch is one-dimensional, with work-groups of GROUP_ITEMS.

#define INLINE static inline __attribute__((always_inline))
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_ITEMS, 1, 1))) void

// For the headers that are shared with C++. See workunits/kernel_dialect.h.
#define CHIRPGRID_HOST_DEVICE static __attribute__((always_inline))
#define CHIRPGRID_CONSTANT __constant
#define constexpr inline
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong
typedef float Real;

INLINE uint item_index(void) { return get_local_id(0); }

// A long launch is queued in parts, each with an offset.
INLINE uint group_index(void) { return get_group_id(0) + (uint)get_global_offset(0) / GROUP_ITEMS; }

INLINE uint global_index(void) { return group_index() * GROUP_ITEMS + item_index(); }

INLINE void local_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE); }

INLINE uint low_bits(uint value, uint bits) { return value & ((1U << bits) - 1); }

// Kahan's sum, whose error does not grow with the number of terms.
typedef struct {
  float total;
  float lost;
} LongSum;

INLINE void add_term(LongSum* sum, float term) {
  const float corrected = term - sum->lost;
  const float total = sum->total + corrected;
  sum->lost = (total - sum->total) - corrected;
  sum->total = total;
}
