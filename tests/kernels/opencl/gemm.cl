// Each thread owns a PATCH x PATCH square of the result. DEPTH sets the size of the loop body.
#ifndef PATCH
#define PATCH 4
#endif
#ifndef DEPTH
#define DEPTH 8
#endif
#define SIDE (16 * PATCH)

kernel __attribute__((reqd_work_group_size(16, 16, 1))) void
gemm(global const float *restrict left, global const float *restrict right,
     global float *restrict result, int width, int depth, float keep) {
  local float left_tile[DEPTH][SIDE + 1], right_tile[DEPTH][SIDE];
  int x = THREAD_X, y = THREAD_Y, row = GROUP_Y * SIDE, column = GROUP_X * SIDE;
  float sums[PATCH][PATCH] = {{0}};
  for (int start = 0; start < depth; start += DEPTH) {
#pragma unroll
    for (int part = 0; part < DEPTH * SIDE / 256; part++) {
      int cell = part * 256 + y * 16 + x;
      left_tile[cell % DEPTH][cell / DEPTH] = left[(row + cell / DEPTH) * depth + start + cell % DEPTH];
      right_tile[cell / SIDE][cell % SIDE] = right[(start + cell / SIDE) * width + column + cell % SIDE];
    }
    SYNC();
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
#pragma unroll
      for (int i = 0; i < PATCH; i++)
#pragma unroll
        for (int j = 0; j < PATCH; j++)
          sums[i][j] += left_tile[k][y + 16 * i] * right_tile[k][x + 16 * j];
    SYNC();
  }
#pragma unroll
  for (int i = 0; i < PATCH; i++)
#pragma unroll
    for (int j = 0; j < PATCH; j++) {
      global float *cell = result + (row + y + 16 * i) * width + column + x + 16 * j;
      *cell = keep * *cell + sums[i][j];
    }
}
