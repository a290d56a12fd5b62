//! Failed rows that come back in a results file without all that they first had.
//!
//! Such a row could pass the second time as a link that nobody asked for: cut at a comma, or
//! without its password. It keeps failing until its error is cleared.

use linkmill_model::{Code, Problem};

const PASSWORD: &str = "password";
const ADVICE: &str =
    "the row failed before, and may have lost or misplaced a part: correct it, and clear its error";

/// The problem that a row keeps, given its `earlier` one.
///
/// If the URL is the last column, a misplaced part has landed in the URL, where it belongs.
pub fn still_failing(earlier: &Problem, ends_with_url: bool) -> Option<Problem> {
    match earlier.code {
        Code::RowExtraCells | Code::UnclosedQuote if ends_with_url => None,
        Code::RowExtraCells | Code::UnclosedQuote | Code::RowTooLarge | Code::UnknownField => {
            Some(earlier.code.because(ADVICE))
        }
        code if has_lost_its_password(earlier) => Some(
            code.because(format!("{PASSWORD} was left out of the results, so {ADVICE}")).with_field(PASSWORD),
        ),
        _ => None,
    }
}

fn has_lost_its_password(problem: &Problem) -> bool {
    match &problem.field {
        Some(field) => field == PASSWORD,
        // A table's `error` cell has only a code and a message, as have all results of version 0.1.0.
        // The message begins with the field's name, unless 0.1.0 has failed the row a second time.
        None => problem.message.split(' ').next() == Some(PASSWORD) || problem.message == ADVICE,
    }
}
