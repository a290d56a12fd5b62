#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]
#![allow(clippy::disallowed_methods, reason = "the processes under test run on the real clock")]

mod backends;
mod cli;
mod clicks;
mod docs;
mod faults;
mod files;
mod fixtures;
mod links;
mod openapi;
mod operations;
mod people;
mod pipeline;
mod slow;
mod support;
mod teams;
mod upgrading;
mod webhooks;
