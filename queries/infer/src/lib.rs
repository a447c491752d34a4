//! Abstract interpretation as salsa queries.
