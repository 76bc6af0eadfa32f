"""Replaying an EMR cluster's real applications on another set-up."""
