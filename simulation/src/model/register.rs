//! A value that several clients write at once.

use std::fmt;

use crate::history::Millis;

/// From a request to its answer.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: Millis,
    pub end: Millis,
}

#[derive(Clone, Debug)]
pub struct Write<T> {
    pub span: Span,
    pub value: T,
    /// False if it may not have happened.
    pub is_certain: bool,
}

/// What a read may give: any value that was written by its end, and not surely replaced by its start.
pub fn possible_values<'a, T>(first: &'a T, writes: &'a [Write<T>], read: Span) -> Vec<&'a T> {
    let done_before = writes.iter().filter(|write| write.is_certain && write.span.end < read.start);
    let last_start = done_before.map(|write| write.span.start).max();
    let is_possible = |write: &&Write<T>| write.span.start <= read.end && Some(write.span.end) >= last_start;
    let written = writes.iter().filter(is_possible).map(|write| &write.value);
    written.chain(last_start.is_none().then_some(first)).collect()
}

/// For a switch that is off at first.
pub fn may_be(value: bool, writes: &[Write<bool>], read: Span) -> bool {
    possible_values(&false, writes, read).contains(&&value)
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", self.start, self.end)
    }
}

#[test]
fn a_value_is_impossible_only_once_a_later_write_has_surely_replaced_it() {
    let write = |start, end, value, is_certain| Write { span: Span { start, end }, value, is_certain };
    let writes = [
        write(10, 20, 'a', true),
        write(15, 30, 'b', true),
        write(40, 50, 'c', false),
        write(60, 70, 'd', true),
    ];
    let read = |start, end| String::from_iter(possible_values(&'-', &writes, Span { start, end }));
    assert_eq!(
        [read(0, 5), read(5, 12), read(35, 36), read(55, 56), read(71, 72)],
        ["-", "a-", "ab", "abc", "d"]
    );
}
