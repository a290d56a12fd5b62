//! The client commands.

mod resources;
mod shorten;
mod trouble;

use std::process::Output;

use serde_json::Value;

use crate::support::*;

/// Checks the exit status, and gives what went to standard error.
#[track_caller]
fn exits_with(status: i32, output: &Output) -> String {
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(status), "{messages}");
    messages
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// What a command that must succeed prints with `--json`.
async fn json_of(service: &Service, line: &str) -> Value {
    serde_json::from_str(&service.cli_text(&words(&format!("{line} --json"))).await).unwrap()
}

/// The names of the files in the folder in which commands run.
fn files_of(service: &Service) -> Vec<String> {
    let entries = std::fs::read_dir(service.dir()).unwrap().map(Result::unwrap);
    entries
        .filter(|entry| entry.path().is_file())
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect()
}
