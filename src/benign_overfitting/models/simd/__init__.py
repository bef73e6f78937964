"""The loops that Numba compiles for the CPU's vector (SIMD) instructions."""
