"""Classifies close-up photographs of rubber, as the published method does."""
