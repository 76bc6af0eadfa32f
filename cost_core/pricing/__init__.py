"""The price book and AWS's billing rules."""
