"""Importing files, folders and S3 prefixes. Start at `paths.import_paths`."""
