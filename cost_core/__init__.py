"""Cost tracking for Spark on AWS Glue and EMR."""
