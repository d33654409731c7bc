//! One binary for all tests, since each further one would be linked on its own.
#![allow(clippy::unwrap_used)]

mod amd;
mod analysis;
mod checkers;
mod commands;
mod decoder;
mod estimates;
mod explorer;
mod inputs;
mod profiles;
mod pty;
mod report_writer;
mod sample_report;
mod structure;
mod support;
mod vendor;
