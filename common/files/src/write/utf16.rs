use std::io::{self, Write};

use encoding_rs::{Decoder, UTF_8};

/// Passes UTF-8 on as it is, or as little-endian UTF-16. A write may end in the middle of a character.
pub struct MaybeUtf16<W> {
    pub out: W,
    decoder: Option<Decoder>,
}

impl<W> MaybeUtf16<W> {
    pub fn new(out: W, is_utf16: bool) -> Self {
        Self { out, decoder: is_utf16.then(|| UTF_8.new_decoder_without_bom_handling()) }
    }
}

impl<W: Write> Write for MaybeUtf16<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(decoder) = &mut self.decoder else { return self.out.write(bytes) };
        let mut units = vec![0; decoder.max_utf16_buffer_length(bytes.len()).unwrap_or(0)];
        let (_, read, written, _) = decoder.decode_to_utf16(bytes, &mut units, false);
        self.out.write_all(&Vec::from_iter(units[..written].iter().flat_map(|unit| unit.to_le_bytes())))?;
        Ok(read)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
