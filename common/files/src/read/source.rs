//! An upload's bytes: unpacked, and held to the limits.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;
use linkmill_model::{Code, Problem, limits};

use crate::Input;

/// A file may have this much, and then this much more for each of its rows. That is room for the blank rows of a
/// whole sheet, and stops a small packed file of nothing but blank lines within a second or two.
const BYTES_WITHOUT_ROWS: u64 = 160 << 20;
const BYTES_FOR_A_ROW: u64 = 4 * limits::ROW_BYTES as u64;

/// `rows` tells how many have been found in it so far.
pub fn unpacked<'a>(source: impl Read + 'a, input: &Input, rows: &Rc<Cell<u32>>) -> Box<dyn Read + 'a> {
    let limit = input.limits.bytes_as_sent(input.gzip);
    let as_sent = Limited { source, limit, read: 0, rows: Rc::clone(rows) };
    if !input.gzip {
        return Box::new(as_sent);
    }
    let (source, limit) = (MultiGzDecoder::new(as_sent), input.limits.bytes);
    Box::new(Limited { source, limit, read: 0, rows: Rc::clone(rows) })
}

pub fn too_large(limit: u64) -> Problem {
    Code::BodyTooLarge
        .because(format!("the upload has more than {limit} bytes, unpacked: split it into several jobs"))
}

pub fn problem_of(error: io::Error) -> Problem {
    error.downcast().unwrap_or_else(|error| {
        Code::UploadIncomplete.because(format!("the upload is cut off or damaged: {error}"))
    })
}

struct Limited<R> {
    source: R,
    limit: u64,
    read: u64,
    rows: Rc<Cell<u32>>,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.read += count as u64;
        if self.read > self.limit {
            return Err(io::Error::other(too_large(self.limit)));
        }
        if self.read > BYTES_WITHOUT_ROWS + u64::from(self.rows.get()) * BYTES_FOR_A_ROW {
            let (mebibytes, rows) = (self.read >> 20, self.rows.get());
            let message =
                format!("the file's first {mebibytes} MiB have only {rows} rows: remove its blank lines");
            return Err(io::Error::other(Code::BodyTooLarge.because(message)));
        }
        Ok(count)
    }
}
