// A counting sort in arrays that are indexed by data, and too large for registers.
kernel void private_arrays(global const uint *restrict keys, global uint *restrict sorted,
                           constant uint *ranks, int count) {
  uint starts[80] = {0}, own[96], ordered[96];
  for (int i = 0; i < count; i++) {
    own[i] = keys[INDEX * 96 + i];
    starts[ranks[own[i] & 63] + 1]++;
  }
#pragma unroll 8
  for (int i = 1; i < 65; i++)
    starts[i] += starts[i - 1];
#pragma unroll 4
  for (int i = 0; i < count; i++)
    ordered[starts[ranks[own[i] & 63]]++] = own[i];
#pragma unroll 4
  for (int i = 0; i < count; i++)
    sorted[INDEX * 96 + i] = ordered[i] ^ own[i];
}
