// Calls that take a struct by value, return one through memory, and write through generic pointers.
typedef struct {
  float4 position, velocity;
  float history[20];
  int bounces;
} Particle;

__attribute__((noinline)) Particle advance(Particle particle, float time) {
  particle.position += time * particle.velocity;
  if (particle.position.y < 0) {
    particle.velocity.y *= -0.9f;
    particle.history[particle.bounces++ % 20] = time;
  }
  return particle;
}

__attribute__((noinline)) void measure(const Particle *particle, float *energy, int *bounces) {
  float4 squares = particle->velocity * particle->velocity;
  *energy += squares.x + squares.y + squares.z;
  *bounces += particle->bounces;
  *energy += particle->position.y;
}

kernel void calls(global Particle *particles, global float *energies, global int *totals, int steps) {
  Particle particle = particles[INDEX];
  int bounces = 0;
  for (int step = 0; step < steps; step++) {
    particle = advance(particle, 1.0f / steps);
    if (particle.position.x > 0)
      measure(&particle, &energies[INDEX], &bounces);
  }
  particles[INDEX] = particle;
  totals[INDEX] = bounces;
}
