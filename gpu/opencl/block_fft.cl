// Transforms of 32 to 4096 points by one work-group, with the exponent's sign positive:
//
//   X[k] = sum of x[j] * exp(2 pi i * j * (k / length + turns))
//
// A group holds 4096 points, as rows of one length. Work-item t of a row's length / 32 holds its
// points t + e * length / 32, for e < 32, both before and after.
//
// The transform works in place, one bit of a point's place at a time, from the top. A work-item's
// 32 points span five of those bits, so it does up to five steps in registers, and then the points
// change hands through local memory. The length is an argument, so that one kernel serves all.
//
//   place in the group   11 10 9 8 7 6 5 4 3 2 1 0
//   first round          the row's top five bits
//   second round                     x x x x x        those of them that are left
//   third round                            x x

#include "gpu/opencl/phasor.cl"

#define POINT_BITS 5
#define POINTS 32
#define BLOCK_BITS 12
#define BLOCK_POINTS 4096

// With too little local memory for whole points, real and imaginary parts take turns. The padding
// keeps 32 neighbouring work-items in different banks.
#if LOCAL_BYTES >= 34 * 1024
#define WHOLE_POINTS 1
typedef float2 Exchanged;
#else
#define WHOLE_POINTS 0
typedef float Exchanged;
#endif
#define EXCHANGE_SIZE (BLOCK_POINTS + BLOCK_POINTS / 32 + 8)

INLINE uint padded(uint place) { return place + (place >> 5) + (place >> (10 - WHOLE_POINTS)); }

// For up to 8 bits. The products spread copies of the value, and then gather one bit from each.
INLINE uint reverse_bits(uint value, uint bits) {
  const uint spread = (value * 0x0802U & 0x22110U) | (value * 0x8020U & 0x88440U);
  return (spread * 0x10101U >> 16 & 0xFFU) >> (8 - bits);
}

// Of 32nds of a turn.
__constant float kCosines[9] = {1.0F,        0.98078528F, 0.92387953F, 0.83146961F, 0.70710678F,
                                0.55557023F, 0.38268343F, 0.19509032F, 0.0F};

// The radix-2 butterflies of the points that are `gap` apart, among `count`. Each twiddle factor is
// one phasor times a constant. Without `turned`, `turns` must be 0.
INLINE void transform_step(float2* points, uint count, uint gap, uint turns, bool turned) {
  const float2 base = phasor(turns * gap);
#pragma unroll
  for (uint pair = 0; pair < POINTS / 2; ++pair) {
    if (pair >= count / 2) continue;
    const uint root = reverse_bits(pair / gap, 4);
    const float2 fixed = (float2)(kCosines[root % 8], kCosines[8 - root % 8]);
    const float2 w = !turned ? fixed : (root % 8 == 0 ? base : times(base, fixed));
    const uint first = pair / gap * 2 * gap + pair % gap;
    const float2 a = points[first];
    float2 b = points[first + gap];
    if (root >= 8) b = (float2)(-b.y, b.x);
    if (!turned && root % 8 == 0) {
      points[first] = a + b;
      points[first + gap] = a - b;
    } else {
      const float2 sum = (float2)(w.x * b.x + (a.x - w.y * b.y), w.x * b.y + (a.y + w.y * b.x));
      points[first] = sum;
      points[first + gap] = 2 * a - sum;
    }
  }
}

// The steps whose gaps are under `span`.
INLINE void transform_steps(float2* points, uint count, uint span, uint turns, bool turned) {
  if (span > 16) transform_step(points, count, 16, turns, turned);
  if (span > 8) transform_step(points, count, 8, turns, turned);
  if (span > 4) transform_step(points, count, 4, turns, turned);
  if (span > 2) transform_step(points, count, 2, turns, turned);
  if (span > 1) transform_step(points, count, 1, turns, turned);
}

// The steps leave bins in the order of reversed bits. This only renames registers.
INLINE void sort_bins(float2* points, uint bits) {
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) {
    const uint other = reverse_bits(e, bits);
    if (e >> bits != 0 || other <= e) continue;
    const float2 kept = points[e];
    points[e] = points[other];
    points[other] = kept;
  }
}

// A transform of up to 32 points by one work-item.
INLINE void transform_points(float2* points, uint bits, uint turns, bool turned) {
  transform_steps(points, 1U << bits, 1U << bits, turns, turned);
  sort_bins(points, bits);
}

// A work-item's point e has the place first + (e << shift).
typedef struct {
  uint first;
  uint shift;
} Places;

INLINE void move_values(Exchanged* values, __local Exchanged* memory, Places from, Places to) {
  __local Exchanged* out = memory + padded(from.first);
  __local const Exchanged* in = memory + padded(to.first);
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) out[padded(e << from.shift)] = values[e];
  local_barrier();
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) values[e] = in[padded(e << to.shift)];
}

// It needs no barrier before it if `from` is the last exchange's `to`.
INLINE void exchange(float2* points, __local Exchanged* memory, Places from, Places to) {
#if WHOLE_POINTS
  move_values(points, memory, from, to);
#else
  float real[POINTS];
  float imaginary[POINTS];
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) {
    real[e] = points[e].x;
    imaginary[e] = points[e].y;
  }
  move_values(real, memory, from, to);
  local_barrier();
  move_values(imaginary, memory, from, to);
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) points[e] = (float2)(real[e], imaginary[e]);
#endif
}

// Where in the group this work-item's point 0 lies.
INLINE uint first_point(uint length_bits) {
  const uint item_bits = length_bits - POINT_BITS;
  return item_index() >> item_bits << length_bits | low_bits(item_index(), item_bits);
}

// For the whole group. `memory` holds EXCHANGE_SIZE values. A caller whose length is surely at most
// 1024 can say `two_rounds`, and one whose `turns` is surely 0 can leave out `turned`.
INLINE void transform_block(float2* points, __local Exchanged* memory, uint length_bits, uint turns,
                            bool turned, bool two_rounds) {
  const uint item = item_index();
  const uint item_bits = length_bits - POINT_BITS;
  const uint row_items = 1U << item_bits;
  const uint seat = low_bits(item, item_bits);
  transform_steps(points, POINTS, POINTS, turns << item_bits, turned);
  Places held = {first_point(length_bits), item_bits};
  if (!two_rounds) {
    const Places middle = {item >> 2 << 7 | (item & 3), 2};
    exchange(points, memory, held, middle);
    held = middle;
    const uint done = reverse_bits(low_bits(item >> 2 << 7, length_bits) >> 7, 5) << 20;
    transform_steps(points, POINTS, row_items / 4, 4 * (turns + done), true);
  }
  // Taking these places leaves the bins in their natural order.
  const Places last = {(item - seat + reverse_bits(seat, item_bits)) * POINTS, 0};
  exchange(points, memory, held, last);
  transform_steps(points, POINTS, two_rounds ? row_items : min(row_items, 4U),
                  turns + (seat << (32 - length_bits)), true);
  sort_bins(points, POINT_BITS);
}
