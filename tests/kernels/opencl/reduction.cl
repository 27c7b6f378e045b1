// A sum in doubles: a strided loop, a tree in LDS, then one wave through volatile accesses.
kernel void reduction(global const float4 *input, global double *sums, uint count) {
  local double partial[256];
  int me = THREAD_X;
  float4 total = 0;
  for (uint at = INDEX; at < count; at += 1 << 16)
    total += input[at] * input[at];
  partial[me] = (double)total.x + total.y + total.z + total.w;
  for (int reach = 128; reach >= 32; reach /= 2) {
    SYNC();
    if (me < reach)
      partial[me] += partial[me + reach];
  }
  volatile local double *shared = partial;
  if (me < 16)
    for (int reach = 16; reach; reach /= 2)
      shared[me] += shared[me + reach];
  if (me == 0)
    sums[GROUP_X] = __builtin_sqrt(shared[0]) / count;
}
