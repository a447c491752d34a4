//! The sandbox that runs macros, generators, top-level code and constant calls.
