// Heat diffusion: several steps in two LDS tiles that take turns.
kernel void stencil(global const float *input, global float *output, int width, int height,
                    float rate) {
  local float tiles[2][18][18];
  int x = THREAD_X + 1, y = THREAD_Y + 1;
  int column = GROUP_X * 16 + THREAD_X, row = GROUP_Y * 16 + THREAD_Y;
  bool inside = column < width && row < height;
  tiles[0][y][x] = inside ? input[row * width + column] : 0;
  if (x == 1)
    tiles[0][y][0] = tiles[1][y][0] = column > 0 ? input[row * width + column - 1] : 0;
  if (y == 1)
    tiles[0][0][x] = tiles[1][0][x] = row > 0 ? input[(row - 1) * width + column] : 0;
#pragma unroll
  for (int step = 0; step < 4; step++) {
    SYNC();
    local float(*old)[18] = tiles[step % 2];
    float around = old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1];
    tiles[1 - step % 2][y][x] = old[y][x] + rate * (around - 4 * old[y][x]);
  }
  if (inside)
    output[row * width + column] = tiles[0][y][x];
}
