//! Opening an xlsx file, once it is known not to unpack to more than can be held.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use calamine::{Reader, Xlsx};
use linkmill_model::{Code, Problem};
use memchr::memchr;
use zip::ZipArchive;

use super::source::{problem_of, too_large};

const FILE_BYTES: u64 = 128 << 20;
const SHEET_BYTES: u64 = 1 << 30;
/// Everything but the sheets, above all the strings, which are kept in memory.
const OTHER_PARTS_BYTES: u64 = 256 << 20;
/// Text between two tags is held whole. A spreadsheet's longest cell is well below this.
const RUN_BYTES: usize = 1 << 20;

pub type Workbook = Xlsx<BufReader<File>>;

pub fn open(source: impl Read, max_bytes: u64) -> Result<Workbook, Problem> {
    let mut file = spool(source)?;
    measure(&file, max_bytes)?;
    file.rewind().map_err(no_room)?;
    Xlsx::new(BufReader::new(file)).map_err(unreadable)
}

pub fn unreadable(error: impl Display) -> Problem {
    let cause: String = error.to_string().chars().take(200).collect();
    Code::FileInvalid
        .because(format!("the file is not an xlsx workbook, or is damaged or has a password: {cause}"))
}

fn no_room(error: io::Error) -> Problem {
    Code::Internal.because(format!("the workbook cannot be put in a temporary file: {error}"))
}

fn over(limit: u64, what: &str) -> Problem {
    Code::BodyTooLarge
        .because(format!("xlsx is limited to {} MiB {what}: save the sheet as CSV", limit >> 20))
}

/// A zip file's directory is at its end, so it cannot be read as it arrives.
fn spool(mut source: impl Read) -> Result<File, Problem> {
    let mut file = tempfile::tempfile().map_err(no_room)?;
    let (mut piece, mut bytes) = (Vec::new(), 0);
    while source.by_ref().take(1 << 20).read_to_end(&mut piece).map_err(problem_of)? > 0 {
        bytes += piece.len() as u64;
        if bytes > FILE_BYTES {
            return Err(over(FILE_BYTES, "a file"));
        }
        io::Write::write_all(&mut file, &piece).map_err(no_room)?;
        piece.clear();
    }
    Ok(file)
}

/// Unpacks every part, since the sizes that a zip file states need not be true. That checks their CRCs too.
fn measure(file: &File, max_bytes: u64) -> Result<(), Problem> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
    let (mut sheets, mut other_parts) = (0, 0);
    let mut buffer = vec![0; 64 << 10];
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_ascii_lowercase();
        let is_sheet = name.rsplit(['/', '\\']).next().is_some_and(|file| file.starts_with("sheet"));
        let mut run = 0;
        loop {
            let count = part.read(&mut buffer).map_err(unreadable)?;
            if count == 0 {
                break;
            }
            let total = if is_sheet { &mut sheets } else { &mut other_parts };
            *total += count as u64;
            run = if is_sheet && memchr(b'<', &buffer[..count]).is_none() { run + count } else { 0 };
            if sheets + other_parts > max_bytes {
                return Err(too_large(max_bytes));
            } else if sheets > SHEET_BYTES {
                return Err(over(SHEET_BYTES, "of unpacked sheets"));
            } else if other_parts > OTHER_PARTS_BYTES {
                return Err(over(OTHER_PARTS_BYTES, "of unpacked strings and other parts"));
            } else if run > RUN_BYTES {
                return Err(over(RUN_BYTES as u64, "a cell"));
            }
        }
    }
    Ok(())
}
