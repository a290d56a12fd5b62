//! Splitting delimited text into cells.
//!
//! The `csv` crate reads on past a quote that is never closed and joins the rows that follow,
//! without a sign. Here that row fails, and the next line is the next row.

use linkmill_model::{Code, quote};
use memchr::{memchr, memchr3};

use super::raw_row::RawRow;
use super::text::{Window, line_end};

/// The delimiter of a list, whose every line is one cell.
pub const UNSPLIT: u8 = b'\n';

/// Reads the window's first record and gives its length, or `None` if it ends beyond the window.
pub fn split(window: Window, delimiter: u8, record: &mut RawRow) -> Option<usize> {
    record.clear();
    let mut start = 0;
    loop {
        let end = start + cell(Window { text: &window.text[start..], ..window }, delimiter, record)?;
        match window.text.as_bytes()[end..] {
            [] => return Some(end),
            [b'\r', b'\n', ..] => return Some(end + 2),
            [b'\r' | b'\n', ..] => return Some(end + 1),
            _ => start = end + 1,
        }
    }
}

/// Adds the window's first cell to the record, and gives the position of what ends it.
fn cell(Window { text, is_last }: Window, delimiter: u8, record: &mut RawRow) -> Option<usize> {
    let or_end = |position: Option<usize>| position.or(is_last.then_some(text.len()));
    let next_stop = |from: usize| Some(from + memchr3(delimiter, b'\n', b'\r', &text.as_bytes()[from..])?);
    if let Some(inside) = text.trim_start_matches(' ').strip_prefix('"') {
        let open = text.len() - inside.len();
        let closing = closing_quote(inside);
        if let Some((length, has_escapes)) = closing {
            let after = open + length + 1;
            let end = or_end(next_stop(after))?;
            if text[after..end].trim_ascii_start().is_empty() {
                let content = &inside[..length];
                if has_escapes {
                    record.push(&content.replace("\"\"", "\""))
                } else {
                    record.push(content)
                }
                return Some(end);
            }
        }
        // `"Big" Joe` is plain text. A quote that reaches over a delimiter has lost its partner.
        if closing.is_none_or(|(length, _)| next_stop(open).is_some_and(|stop| stop < open + length)) {
            let end = or_end(line_end(text))?;
            record.push(&text[..end]);
            let message =
                format!("the quote that opens {} is not closed: close it, or remove it", quote(&text[..end]));
            record.flaw = Some(Code::UnclosedQuote.because(message));
            return Some(end);
        }
    }
    let end = or_end(next_stop(0))?;
    record.push(&text[..end]);
    Some(end)
}

/// Where the first quote is that is not doubled, and whether doubled ones come before it.
fn closing_quote(text: &str) -> Option<(usize, bool)> {
    let mut from = 0;
    loop {
        let position = from + memchr(b'"', &text.as_bytes()[from..])?;
        if text.as_bytes().get(position + 1) != Some(&b'"') {
            return Some((position, from > 0));
        }
        from = position + 2;
    }
}
