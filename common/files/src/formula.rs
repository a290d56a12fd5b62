//! The leading `'` that keeps a spreadsheet from running a cell.

/// Whether a spreadsheet could run the cell. Leading apostrophes are skipped, so `'=1` gets a guard too, and
/// taking one guard off always gives the original text.
pub fn needs_guard(cell: &str) -> bool {
    let cell = cell.trim_start_matches('\'');
    match cell.trim_start_matches([' ', '\n']).as_bytes() {
        [b'=' | b'@' | b'\t' | b'\r', ..] => true,
        [b'+' | b'-', rest @ ..] => {
            !rest.iter().all(|byte| byte.is_ascii_digit() || b" ().,-/".contains(byte))
        }
        _ => false,
    }
}

pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}
