//! Finding the rows of a JSON document or of JSON Lines, one at a time.

use linkmill_model::{Code, Problem, limits, quote};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::object::{Members, push_object};
use super::raw_row::row_too_large;
use super::sink::Sink;
use super::text::{Text, Window, line_end};
use crate::Input;
use crate::names::column_option;

const NOT_AN_OBJECT: &str = r#"a row must be an object, such as {"longUrl": "https://example.com/"}"#;

pub fn read_lines(mut text: Text, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    refuse_column_options(input)?;
    while text.skip_space()?.is_some() {
        let window = text.window()?.text;
        let line = &window[..line_end(window).unwrap_or(window.len())];
        if line.len() > limits::ROW_BYTES {
            fail(row_too_large(), sink)?;
            text.skip_line()?;
            continue;
        }
        // A broken line is not kept, since it may hold a password.
        match line.starts_with('{').then(|| serde_json::from_str(line)) {
            Some(Ok(members)) => push_object(&members, input.mode(), sink)?,
            Some(Err(error)) => {
                let message = format!("the line is not JSON: {} at column {}", cause(&error), error.column());
                fail(Code::InvalidJson.because(message), sink)?;
            }
            None => fail(Code::InvalidField.because(NOT_AN_OBJECT), sink)?,
        }
        let bytes = line.len();
        text.advance(bytes);
    }
    Ok(())
}

/// Takes `{"links": [...]}`, or the bare array.
pub fn read_document(text: Text, input: &Input, sink: &mut Sink) -> Result<(), Problem> {
    refuse_column_options(input)?;
    let mut document = Document { text, input, sink };
    match document.read() {
        Err(problem) if problem.code == Code::UploadIncomplete && sink.is_preview => Ok(()),
        result => result,
    }
}

fn refuse_column_options(input: &Input) -> Result<(), Problem> {
    match input.chosen_columns().find_map(|(field, _)| column_option(field)) {
        Some(option) => Err(Code::InvalidField
            .because(format!("{option} is for tables: JSON names its fields"))
            .with_field(option)),
        None => Ok(()),
    }
}

fn fail(problem: Problem, sink: &mut Sink) -> Result<(), Problem> {
    sink.push(std::iter::empty(), Some(problem))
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
    input: &'a Input<'a>,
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
            self.links_name()?;
            self.expect(b":")?;
            self.expect(b"[")?;
            self.rows()?;
            if self.expect(b"},")? == b',' {
                self.links_name()?;
                return Err(self.malformed("\"links\" comes twice"));
            }
        }
        match self.text.skip_space()? {
            Some(_) => {
                Err(self.malformed("there is more after its end; an object a line is application/x-ndjson"))
            }
            None => Ok(()),
        }
    }

    fn links_name(&mut self) -> Result<(), Problem> {
        self.text.skip_space()?;
        match first_value::<String>(self.text.window()?) {
            Ok(Some((name, bytes))) if name == "links" => self.text.advance(bytes),
            Ok(Some((name, _))) => {
                return Err(Code::UnknownField.because(format!(
                    r#"unknown field {}: the body is {{"links": [...]}}, and options go in the query"#,
                    quote(&name)
                )));
            }
            Ok(None) => return Err(self.cut_off()),
            Err(_) => return Err(self.malformed("expected \"links\"")),
        }
        Ok(())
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
                match members {
                    _ if bytes > limits::ROW_BYTES => fail(row_too_large(), self.sink)?,
                    Some(members) => push_object(&members, self.input.mode(), self.sink)?,
                    None => fail(Code::InvalidField.because(NOT_AN_OBJECT), self.sink)?,
                }
                self.text.advance(bytes);
                Ok(())
            }
            Ok(None) => self.skip_value().and_then(|()| fail(row_too_large(), self.sink)),
            Err(error) => Err(self.malformed(&cause(&error))),
        }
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
        Code::InvalidJson.because(format!("the JSON is malformed after {} rows: {why}", self.sink.rows()))
    }

    fn cut_off(&self) -> Problem {
        // A preview expects this, and must be able to tell it from malformed JSON.
        let code = if self.sink.is_preview { Code::UploadIncomplete } else { Code::InvalidJson };
        code.because(format!("the JSON is cut off after {} rows", self.sink.rows()))
    }
}
