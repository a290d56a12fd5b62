//! Failed rows that come back in a results file without all that they first had.
//!
//! Such a row could pass the second time as a link that nobody asked for: cut at a comma, or
//! without its password. It keeps failing until its error is cleared.

use linkmill_model::{Code, Problem};

const ADVICE: &str =
    "the row failed before, and may have lost or misplaced a part: correct it, and clear its error";

/// Version 0.1.0 had no code for a row with a password. Its results files have these messages instead.
const PASSWORD_IN_RESULTS_OF_0_1_0: [&str; 3] = [
    "password is for single links, not the rows of a bulk job",
    "password cannot be imported",
    "the row failed before, and may have lost or misplaced a part: correct it, and clear its error",
];

/// The problem that a row keeps, given its `earlier` one.
///
/// If the URL is the last column, a misplaced part has landed in the URL, where it belongs.
pub fn still_failing(earlier: &Problem, ends_with_url: bool) -> Option<Problem> {
    let lost_password = || {
        let message = format!("password was left out of the results, so {ADVICE}");
        Code::PasswordInBulk.because(message).with_field("password")
    };
    match earlier.code {
        Code::RowExtraCells | Code::UnclosedQuote if ends_with_url => None,
        Code::RowExtraCells
        | Code::UnclosedQuote
        | Code::RowTooLarge
        | Code::UnknownField
        | Code::CellUnreadable => Some(earlier.code.because(ADVICE)),
        Code::PasswordInBulk => Some(lost_password()),
        _ => PASSWORD_IN_RESULTS_OF_0_1_0.contains(&earlier.message.as_str()).then(lost_password),
    }
}
