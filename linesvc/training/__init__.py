"""Whatever learns from pictures, or scores what was learned."""
