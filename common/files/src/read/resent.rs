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
        code if field_at_fault(earlier) == PASSWORD => Some(
            code.because(format!("{PASSWORD} was left out of the results, so {ADVICE}")).with_field(PASSWORD),
        ),
        _ => None,
    }
}

/// The `error` cell of a table has no room for `field`. There, the message begins with that name.
fn field_at_fault(problem: &Problem) -> &str {
    problem.field.as_deref().or_else(|| problem.message.split(' ').next()).unwrap_or_default()
}
