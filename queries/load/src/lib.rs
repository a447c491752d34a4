//! Files and packages to edits of the world.
