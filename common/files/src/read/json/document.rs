//! Finding the rows of a JSON document or of JSON Lines, one at a time.

use linkmill_model::job::Mode;
use linkmill_model::{Code, Problem, WarningCode, limits, quote};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::members::Members;
use super::rows::JsonRows;
use crate::Input;
use crate::read::raw_row::row_too_large;
use crate::read::sink::{Extent, Sink};
use crate::read::text::{Text, Window, line_end};

const NOT_AN_OBJECT: &str = r#"a row must be an object, such as {"longUrl": "https://example.com/"}"#;

pub fn read_lines(mut text: Text, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    let mut rows = JsonRows::new(input);
    while text.skip_space()?.is_some() {
        let number = text.lines_skipped.saturating_add(1);
        let window = text.window()?.text;
        let line = &window[..line_end(window).unwrap_or(window.len())];
        if line.len() > limits::ROW_BYTES {
            rows.push(Err(row_too_large()), number, sink)?;
            text.skip_line()?;
            continue;
        }
        // A broken line is not kept, since it may hold a password.
        let members = match line.starts_with('{').then(|| serde_json::from_str(line)) {
            Some(parsed) => parsed.map_err(|error| {
                Code::InvalidJson.because(format!(
                    "the line is not JSON: {} at column {}",
                    cause(&error),
                    error.column()
                ))
            }),
            None => Err(Code::InvalidField.because(NOT_AN_OBJECT)),
        };
        rows.push(members, number, sink)?;
        let bytes = line.len();
        text.advance(bytes);
    }
    rows.finish(sink)
}

/// Takes `{"links": [...]}`, or the bare array. An import also takes what other shorteners put around theirs.
pub fn read_document(text: Text, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    let is_import = input.mode() == Mode::Import;
    let mut document = Document { text, is_import, rows: JsonRows::new(input), count: 0, sink };
    match document.read() {
        Err(problem)
            if problem.code == Code::UploadIncomplete && document.sink.extent == Extent::PreviewOfStart => {}
        result => result?,
    }
    document.rows.finish(document.sink)
}

/// Whether a member beside the links says that they are only one page of an account's.
fn tells_of_more(name: &str, value: &Value, links: u32) -> bool {
    let is_more = |total: &Value| total.as_u64().is_some_and(|total| total > links.into());
    match name {
        "pagination" => {
            is_more(&value["total"]) || value["next"].as_str().is_some_and(|next| !next.is_empty())
        }
        "total" => is_more(value),
        "list_complete" => *value == false,
        _ => false,
    }
}

/// The error's message without its position, which counts from the start of the row.
fn cause(error: &serde_json::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
}

/// The value that the window starts with, and its length. `None` if it ends beyond the window.
fn first_value<'a, T: Deserialize<'a>>(window: Window<'a>) -> serde_json::Result<Option<(T, usize)>> {
    let mut values = serde_json::Deserializer::from_str(window.text).into_iter();
    match values.next().transpose() {
        Err(error) if error.is_eof() => Ok(None),
        Ok(_) if values.byte_offset() == window.text.len() && !window.is_last => Ok(None),
        value => Ok(value?.map(|value| (value, values.byte_offset()))),
    }
}

struct Document<'a, 't, 's> {
    text: Text<'t>,
    is_import: bool,
    rows: JsonRows<'a>,
    count: u32,
    sink: &'a mut Sink<'s>,
}

impl Document<'_, '_, '_> {
    fn read(&mut self) -> Result<(), Problem> {
        if self.text.skip_space()?.is_none() {
            return Ok(());
        }
        if self.expect(b"{[")? == b'[' {
            self.rows()?;
        } else if self.text.skip_space()? == Some(b'}') {
            self.text.advance(1);
        } else {
            self.members()?;
        }
        match self.text.skip_space()? {
            Some(_) => {
                Err(self.malformed("there is more after its end; an object a line is application/x-ndjson"))
            }
            None => Ok(()),
        }
    }

    /// Reads from after the document's `{` to after its `}`.
    fn members(&mut self) -> Result<(), Problem> {
        let (mut has_links, mut about_pages) = (false, Vec::new());
        loop {
            let name: String = self.value("\"links\"")?;
            self.expect(b":")?;
            if name == "links" || (self.is_import && name == "data") {
                if std::mem::replace(&mut has_links, true) {
                    return Err(self.malformed("\"links\" comes twice"));
                }
                self.expect(b"[")?;
                self.rows()?;
            } else if self.is_import {
                let value = self.value("a value")?;
                about_pages.extend(
                    tells_of_more(&name, &value, 0)
                        .then_some((name, value))
                        .filter(|_| about_pages.len() < 3),
                );
            } else {
                return Err(Code::UnknownField.because(format!(
                    r#"unknown field {}: the body is {{"links": [...]}}, and options go in the query; another shortener's export needs mode=import"#,
                    quote(&name)
                )));
            }
            if self.expect(b"},")? == b'}' {
                break;
            }
        }
        if about_pages.iter().any(|(name, value)| tells_of_more(name, value, self.count)) {
            self.sink.warn(
                WarningCode::ExportIncomplete
                    .because("the file is one page of a longer list: import the other pages too"),
            );
        }
        Ok(())
    }

    fn value<T: DeserializeOwned>(&mut self, expected: &str) -> Result<T, Problem> {
        self.text.skip_space()?;
        match first_value(self.text.window()?) {
            Ok(Some((value, bytes))) => {
                self.text.advance(bytes);
                Ok(value)
            }
            Ok(None) => Err(self.cut_off()),
            Err(_) => Err(self.malformed(&format!("expected {expected}"))),
        }
    }

    /// Reads from after the array's `[` to after its `]`.
    fn rows(&mut self) -> Result<(), Problem> {
        if self.text.skip_space()? == Some(b']') {
            self.text.advance(1);
            return Ok(());
        }
        loop {
            self.row()?;
            if self.expect(b",]")? == b']' {
                return Ok(());
            }
        }
    }

    fn row(&mut self) -> Result<(), Problem> {
        let is_object = self.text.skip_space()? == Some(b'{');
        let window = self.text.window()?;
        let value = match is_object {
            true => first_value::<Members>(window)
                .map(|found| found.map(|(members, bytes)| (Some(members), bytes))),
            false => first_value::<IgnoredAny>(window).map(|found| found.map(|(_, bytes)| (None, bytes))),
        };
        match value {
            Ok(Some((members, bytes))) => {
                let members = members.ok_or_else(|| Code::InvalidField.because(NOT_AN_OBJECT));
                let members = if bytes > limits::ROW_BYTES { Err(row_too_large()) } else { members };
                self.rows.push(members, self.count + 1, self.sink)?;
                self.text.advance(bytes);
            }
            Ok(None) => {
                self.skip_value()?;
                self.rows.push(Err(row_too_large()), self.count + 1, self.sink)?;
            }
            Err(error) => return Err(self.malformed(&cause(&error))),
        }
        self.count += 1;
        Ok(())
    }

    /// Moves to the `,` or `]` after a value that is too large to be held.
    fn skip_value(&mut self) -> Result<(), Problem> {
        let (mut depth, mut in_string, mut is_escaped) = (0_u64, false, false);
        loop {
            let Window { text, is_last } = self.text.window()?;
            let end = text.bytes().position(|byte| {
                match byte {
                    _ if is_escaped => is_escaped = false,
                    b'\\' if in_string => is_escaped = true,
                    b'"' => in_string = !in_string,
                    _ if in_string => {}
                    b',' | b']' | b'}' if depth == 0 => return true,
                    b'{' | b'[' => depth += 1,
                    b'}' | b']' => depth -= 1,
                    _ => {}
                }
                false
            });
            let bytes = end.unwrap_or(text.len());
            self.text.advance(bytes);
            match end {
                Some(_) => return Ok(()),
                None if is_last => return Err(self.cut_off()),
                None => {}
            }
        }
    }

    fn expect(&mut self, one_of: &[u8]) -> Result<u8, Problem> {
        let byte = self.text.skip_space()?.ok_or_else(|| self.cut_off())?;
        if !one_of.contains(&byte) {
            let expected: Vec<_> = one_of.iter().map(|&byte| format!("`{}`", char::from(byte))).collect();
            return Err(self.malformed(&format!("expected {}", expected.join(" or "))));
        }
        self.text.advance(1);
        Ok(byte)
    }

    fn malformed(&self, why: &str) -> Problem {
        Code::InvalidJson.because(format!("the JSON is malformed after {} rows: {why}", self.count))
    }

    fn cut_off(&self) -> Problem {
        // A preview expects this, and must be able to tell it from malformed JSON.
        let code = if self.sink.extent == Extent::PreviewOfStart {
            Code::UploadIncomplete
        } else {
            Code::InvalidJson
        };
        code.because(format!("the JSON is cut off after {} rows", self.count))
    }
}
