"""Read users' tables (CSV, Excel, JSON, Parquet) as people really save them."""

from .formats import decode_text
from .reader import read_table
from .scan import Scan, scan_table
from .table import Column, Table, TableError

__all__ = ["Column", "Scan", "Table", "TableError", "decode_text", "read_table", "scan_table"]
