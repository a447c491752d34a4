//! Editor answers, read from call info.
