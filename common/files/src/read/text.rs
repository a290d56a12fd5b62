//! A window of decoded text that slides over an upload.

use std::io::{ErrorKind, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use linkmill_model::{Code, Problem, quote};
use memchr::{memchr_iter, memchr2};

use super::source::problem_of;

/// How far a reader can look ahead. Well above a row's limit, so that the end of most rows that
/// are too large is still seen.
const WINDOW_BYTES: usize = 512 << 10;
const READ_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub text: &'a str,
    /// Whether the input ends where `text` does.
    pub is_last: bool,
}

pub struct Text<'a> {
    source: Box<dyn Read + 'a>,
    decoder: Decoder,
    /// Whether the source is only the start of a file.
    is_partial: bool,
    bytes: Vec<u8>,
    text: String,
    start: usize,
    lines_dropped: usize,
    has_ended: bool,
    /// How many line ends [`Self::skip_space`] and [`Self::skip_line`] have moved past.
    pub lines_skipped: u32,
}

impl<'a> Text<'a> {
    /// A byte-order mark overrides `charset`.
    pub fn new(source: Box<dyn Read + 'a>, charset: Option<&str>, is_partial: bool) -> Result<Self, Problem> {
        let known = |name: &str| {
            Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
                Code::InvalidField
                    .because(format!("charset {} is not a name such as windows-1252", quote(name)))
                    .with_field("charset")
            })
        };
        let decoder = charset.map_or(Ok(UTF_8), known)?.new_decoder();
        let (bytes, text) = (vec![0; READ_BYTES], String::new());
        let mut text = Self {
            source,
            decoder,
            is_partial,
            bytes,
            text,
            start: 0,
            lines_dropped: 0,
            has_ended: false,
            lines_skipped: 0,
        };
        // UTF-16 without its mark passes for UTF-8 with a NUL beside each letter.
        if text.window()?.text.bytes().take(2).any(|byte| byte == 0) {
            return Err(text.wrong_charset(1, "utf-16le"));
        }
        Ok(text)
    }

    /// The same for the same input, however its bytes arrive. Empty only at the end.
    pub fn window(&mut self) -> Result<Window<'_>, Problem> {
        if self.text.len() - self.start <= WINDOW_BYTES && !self.has_ended {
            self.refill()?;
        }
        let rest = &self.text[self.start..];
        let text = &rest[..rest.floor_char_boundary(WINDOW_BYTES)];
        Ok(Window { text, is_last: text.len() == rest.len() })
    }

    pub fn is_utf16(&self) -> bool {
        [UTF_16LE, UTF_16BE].contains(&self.decoder.encoding())
    }

    pub fn advance(&mut self, bytes: usize) {
        self.start += bytes;
    }

    /// Moves past the next line end, however far that is.
    pub fn skip_line(&mut self) -> Result<(), Problem> {
        loop {
            let Window { text, is_last } = self.window()?;
            let end = line_end(text);
            let bytes = end.map_or(text.len(), |end| end + 1 + usize::from(text[end..].starts_with("\r\n")));
            self.advance(bytes);
            self.lines_skipped = self.lines_skipped.saturating_add(end.is_some().into());
            if end.is_some() || is_last {
                return Ok(());
            }
        }
    }

    /// Moves to the next byte that is not white space, and gives it.
    pub fn skip_space(&mut self) -> Result<Option<u8>, Problem> {
        loop {
            let Window { text, is_last } = self.window()?;
            let rest = text.trim_ascii_start();
            let (bytes, next) = (text.len() - rest.len(), rest.bytes().next());
            let lines = line_feeds(&text[..bytes]) as u32;
            self.advance(bytes);
            self.lines_skipped = self.lines_skipped.saturating_add(lines);
            if next.is_some() || is_last {
                return Ok(next);
            }
        }
    }

    fn refill(&mut self) -> Result<(), Problem> {
        self.lines_dropped += line_feeds(&self.text[..self.start]);
        self.text.drain(..self.start);
        self.start = 0;
        while self.text.len() < 2 * WINDOW_BYTES && !self.has_ended {
            let count = match self.source.read(&mut self.bytes) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == ErrorKind::UnexpectedEof && self.is_partial => 0,
                result => result.map_err(problem_of)?,
            };
            self.has_ended = count == 0;
            self.decode(count)?;
        }
        Ok(())
    }

    fn decode(&mut self, count: usize) -> Result<(), Problem> {
        let room = self.decoder.max_utf8_buffer_length_without_replacement(count);
        self.text.reserve(room.unwrap_or_default());
        let is_last = self.has_ended && !self.is_partial;
        match self.decoder.decode_to_string_without_replacement(&self.bytes[..count], &mut self.text, is_last)
        {
            (DecoderResult::InputEmpty, _) => Ok(()),
            _ => Err(self.wrong_charset(self.lines_dropped + line_feeds(&self.text) + 1, "windows-1252")),
        }
    }

    fn wrong_charset(&self, line: usize, example: &str) -> Problem {
        Code::NotUtf8.because(format!(
            "line {line} is not {} text: save the file as CSV UTF-8 or xlsx, or name its charset, as in charset={example}",
            self.decoder.encoding().name()
        )).with_field("charset")
    }
}

/// CR and LF each end a line, so CRLF makes a blank line, which every reader skips.
pub fn line_end(text: &str) -> Option<usize> {
    memchr2(b'\n', b'\r', text.as_bytes())
}

fn line_feeds(text: &str) -> usize {
    memchr_iter(b'\n', text.as_bytes()).count()
}
