//! The fork's tests, through its public interface.

mod features;
mod gated;
mod interop;
mod matrix;
mod overlap;
mod randomness;
mod refusals;
mod streams;
mod support;
mod tampering;
mod transcripts;
mod wiretap;
