//! Diagnostics, read from call info.
