#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]


mod backends;
mod pipeline;
mod support;
