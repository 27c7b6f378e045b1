// A gated activation on packed and single halves, with fields that only their types tell apart.
typedef struct {
  half scale, shift;
  short clipped;
  float peak;
} Channel;

kernel void half_precision(global const half8 *input, global half8 *output, global half2 *pairs,
                           global Channel *channels, global short *counts, int rounds) {
  global Channel *channel = &channels[INDEX];
  half8 value = input[INDEX], total = 0;
  for (int round = 0; round < rounds; round++) {
    half8 scaled = value * channel->scale + channel->shift;
    total += scaled / ((half)1 + scaled * scaled);
    counts[INDEX + round] += total.s0 > total.s7;
    channel->peak = __builtin_fmaxf(channel->peak, total.s3);
    pairs[INDEX + round] = total.s16 * total.s52;
    channel->clipped += total.s4 > channel->scale;
    value = value.s12345670;
  }
  output[INDEX] = total;
}
