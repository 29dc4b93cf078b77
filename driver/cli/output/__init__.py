"""What commands show: results, charts, progress and errors."""
