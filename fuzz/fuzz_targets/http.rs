//! The `http` target.
#![no_main]

optls_fuzz::fuzz!(HTTP);
