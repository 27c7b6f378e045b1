// A histogram with LDS and global atomics, a compare-and-swap loop, and a flag that publishes it.
#define SCOPED(operation, order, ...) __scoped_atomic_##operation(__VA_ARGS__, order, __MEMORY_SCOPE_DEVICE)

kernel void atomics(global const uint *samples, global uint *bins, global uint *product,
                    global uint *finished, uint count) {
  local uint counts[256];
  counts[THREAD_X] = 0;
  SYNC();
  for (uint at = INDEX; at < count; at += 1 << 14) {
    uint sample = samples[at];
    for (int shift = 0; shift < 32; shift += 8)
      SCOPED(fetch_add, __ATOMIC_RELAXED, &counts[sample >> shift & 255], 1);
  }
  SYNC();
  uint mine = counts[THREAD_X];
  SCOPED(fetch_add, __ATOMIC_RELAXED, &bins[THREAD_X], mine);
  SCOPED(fetch_max, __ATOMIC_RELAXED, &bins[256], mine);
  uint seen = SCOPED(load_n, __ATOMIC_ACQUIRE, product);
  while (!__atomic_compare_exchange_n(product, &seen, seen * (mine | 1), true, __ATOMIC_ACQ_REL,
                                      __ATOMIC_RELAXED)) {
  }
  SCOPED(store_n, __ATOMIC_RELEASE, &finished[INDEX], 1);
}
