"""Monthly statements: closing a month, later adjustments, and the documents that teams and finance get."""
