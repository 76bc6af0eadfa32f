"""Parsers that turn AWS and YARN replies, bills and tables into records."""
