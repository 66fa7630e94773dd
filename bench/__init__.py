"""Measures the product beside its baselines; see docs/performance.md."""
