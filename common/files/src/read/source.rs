//! An upload's bytes: unpacked, and held to the limit.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use linkmill_model::{Code, Problem};

use crate::Input;

pub fn unpacked<'a>(source: impl Read + 'a, input: &Input) -> Box<dyn Read + 'a> {
    let limit = input.limits.bytes;
    if !input.gzip {
        return Box::new(Limited { source, limit, read: 0 });
    }
    // Packed bytes can unpack to nothing for ever, so they have a limit too, with room for gzip's framing.
    let packed = Limited { source, limit: limit.saturating_add(limit / 64).saturating_add(1024), read: 0 };
    Box::new(Limited { source: MultiGzDecoder::new(packed), limit, read: 0 })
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
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.read += count as u64;
        if self.read > self.limit {
            return Err(io::Error::other(too_large(self.limit)));
        }
        Ok(count)
    }
}
