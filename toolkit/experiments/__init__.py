"""The three things to do with a suite and a model: run, sweep and improve."""
