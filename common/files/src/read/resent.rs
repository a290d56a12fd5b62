//! Failed rows that come back in a results file without all that they first had.
//!
//! Such a row could pass the second time as a link that nobody asked for: cut at a comma, or
//! without its password. It keeps failing until its error is cleared.

use linkmill_model::{Code, Problem};

const AGAIN: &str =
    "the row failed before, and may have lost or misplaced a part: correct it, and clear its error";

/// `ends_with_url` says that a misplaced part would have landed in the URL, and so speaks for itself.
pub fn still_failing(earlier: &Problem, ends_with_url: bool) -> Option<Problem> {
    let is_incomplete = match earlier.code {
        Code::RowExtraCells | Code::UnclosedQuote => !ends_with_url,
        Code::RowTooLarge | Code::UnknownField => true,
        _ => earlier.message.starts_with("password ") || earlier.message == AGAIN,
    };
    is_incomplete.then(|| earlier.code.because(AGAIN))
}
