//! Finding Julia, exporting its image and reading it lazily.
