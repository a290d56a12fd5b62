//! The backup file: a signature, a version, one LZ4 frame, and the SHA-256 of all that.
//!
//! The frame holds the secret, then each item's key and value. Each of these follows its length,
//! which like the version is four bytes, big-endian.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use sha2::{Digest, Sha256};

use crate::pieces::Pieces;

const SIGNATURE: &[u8; 16] = b"linkmill backup\n";
/// It goes up with the format of the store, so that an older linkmill refuses records that it could not
/// serve. The layout has not changed since 1.
const VERSION: u32 = 2;
/// Above any key or value of a store. It keeps a damaged length from being believed.
const FIELD_BYTES: usize = 1 << 20;

/// Hashes what passes through it.
struct Hashed<T> {
    inner: T,
    hash: Sha256,
}

impl<W: Write> Write for Hashed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).inspect(|&count| self.hash.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl<R: Read> Read for Hashed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&count| self.hash.update(&buffer[..count]))
    }
}

pub struct BackupWriter<W: Write>(FrameEncoder<Hashed<Pieces<W>>>);

impl<W: Write> BackupWriter<W> {
    pub fn new(out: W, secret: &str) -> io::Result<Self> {
        let mut out = Hashed { inner: Pieces::new(out), hash: Sha256::new() };
        out.write_all(SIGNATURE)?;
        out.write_all(&VERSION.to_be_bytes())?;
        // Block checksums stop a restore at the damage, before a wrong item is handed on.
        let frame = FrameInfo::new().block_size(BlockSize::Max64KB).block_checksums(true);
        let mut writer = Self(FrameEncoder::with_frame_info(frame, out));
        writer.field(secret.as_bytes())?;
        Ok(writer)
    }

    pub fn item(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        self.field(key)?;
        self.field(value)
    }

    pub fn finish(self) -> io::Result<()> {
        let Hashed { inner: mut out, hash } = self.0.finish()?;
        out.write_all(&hash.finalize())?;
        out.finish()
    }

    fn field(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > FIELD_BYTES {
            return Err(io::Error::new(ErrorKind::InvalidInput, "an item is too large for a backup"));
        }
        self.0.write_all(&(bytes.len() as u32).to_be_bytes())?;
        self.0.write_all(bytes)
    }
}

/// Gives each item's key and value. It ends without an error only if the checksum matched.
pub struct BackupReader<R: Read> {
    frame: FrameDecoder<Hashed<BufReader<R>>>,
    secret: String,
    has_ended: bool,
}

impl<R: Read> BackupReader<R> {
    pub fn new(source: R) -> io::Result<Self> {
        let mut source = Hashed { inner: BufReader::new(source), hash: Sha256::new() };
        if read_array(&mut source).map_err(explain)? != *SIGNATURE {
            return Err(invalid("the file is not a linkmill backup"));
        }
        let version = u32::from_be_bytes(read_array(&mut source).map_err(explain)?);
        if !(1..=VERSION).contains(&version) {
            return Err(invalid(&format!(
                "the backup has format {version}, and this linkmill reads up to {VERSION}: restore it with a newer one"
            )));
        }
        let mut frame = FrameDecoder::new(source);
        let secret = read_field(&mut frame)
            .and_then(|bytes| String::from_utf8(bytes).map_err(|_| invalid("no secret")));
        Ok(Self { secret: secret.map_err(explain)?, frame, has_ended: false })
    }

    pub fn secret(&self) -> &str {
        &self.secret
    }

    fn next_item(&mut self) -> io::Result<Option<(Vec<u8>, Vec<u8>)>> {
        if !self.frame.fill_buf()?.is_empty() {
            return Ok(Some((read_field(&mut self.frame)?, read_field(&mut self.frame)?)));
        }
        let Hashed { inner: source, hash } = self.frame.get_mut();
        if read_array::<32>(source)? != hash.finalize_reset()[..] {
            return Err(invalid("its checksum does not match"));
        }
        if !source.fill_buf()?.is_empty() {
            return Err(invalid("there is more after its checksum"));
        }
        Ok(None)
    }
}

impl<R: Read> Iterator for BackupReader<R> {
    type Item = io::Result<(Vec<u8>, Vec<u8>)>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let item = self.next_item().map_err(explain).transpose();
        self.has_ended = !matches!(item, Some(Ok(_)));
        item
    }
}

fn read_array<const N: usize>(source: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes).map(|()| bytes)
}

fn read_field(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = u32::from_be_bytes(read_array(source)?) as usize;
    if length > FIELD_BYTES {
        return Err(invalid("an item is too large"));
    }
    let mut bytes = vec![0; length];
    source.read_exact(&mut bytes).map(|()| bytes)
}

fn invalid(message: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message)
}

fn explain(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::UnexpectedEof => io::Error::new(ErrorKind::UnexpectedEof, "the backup is cut off"),
        ErrorKind::InvalidData => invalid(&format!("the backup is damaged: {error}")),
        _ => error,
    }
}
