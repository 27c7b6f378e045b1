"""Second opinions on what MIR means. Nothing here uses the prover's code."""
