"""Arguments and printing only. Commands import what they call inside their bodies, so that start-up stays quick."""
