"""RUN references, side-by-side comparison, history and gates, from records alone."""
