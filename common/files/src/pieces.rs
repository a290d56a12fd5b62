//! Gathering small writes.

use std::io::{self, Write};

const PIECE_BYTES: usize = 64 << 10;

/// Unlike a `BufWriter`, it sends nothing when it is flushed or dropped, so that output which is
/// given up early has not begun.
pub struct Pieces<W> {
    out: W,
    piece: Vec<u8>,
}

impl<W: Write> Pieces<W> {
    pub fn new(out: W) -> Self {
        Self { out, piece: Vec::new() }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(&self.piece)?;
        self.out.flush()
    }
}

impl<W: Write> Write for Pieces<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.piece.len() >= PIECE_BYTES {
            self.out.write_all(&self.piece)?;
            self.piece.clear();
        }
        self.piece.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
