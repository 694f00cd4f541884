"""The papers' systems and baselines, measured side by side on the same splits."""
