"""Runtime against size. The models count executors or task slots, never the driver, and know nothing of prices."""
