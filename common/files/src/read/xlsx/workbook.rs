//! Opening an xlsx file, once it is known not to unpack to more than can be held.

use std::any::Any;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use calamine::{Reader, Xlsx};
use linkmill_model::{Code, Problem};
use memchr::{memchr, memchr_iter, memmem};
use zip::ZipArchive;

use crate::input::{Input, check_workbook_length, workbook_over};
use crate::read::source::{problem_of, too_large};

const SHEET_BYTES: u64 = 1 << 30;
/// Everything but the sheets, above all the strings, which are kept in memory.
const OTHER_PARTS_BYTES: u64 = 256 << 20;
/// Text between two tags is held whole. A spreadsheet's longest cell is well below this.
const RUN_BYTES: usize = 1 << 20;

/// Cells with a hyperlink or with a formula that has no value. They are kept in memory.
pub const MAX_MARKED_CELLS: usize = 2 << 20;
/// Each hyperlink gets its own copy of its target, although the file holds that once.
const TARGETS_BYTES: usize = 1 << 30;
/// What an element of the strings or the styles takes in memory besides its text, even if it is empty.
const ELEMENT_BYTES: u64 = 48;
const MARKED_CELL_BYTES: u64 = 128;
/// Longer than any text that is looked for, which may lie across two reads.
const OVERLAP: usize = 32;

pub struct Workbook {
    pub file: Xlsx<BufReader<File>>,
    pub contents: Contents,
    _memory: Box<dyn Any>,
}

/// What a search of the workbook's XML found. It may see too much, but never too little.
#[derive(Default)]
pub struct Contents {
    pub hyperlinks: usize,
    pub has_formulas: bool,
    /// Programs that write formulas without calculating them ask for that to be done, and store 0 meanwhile.
    pub is_uncalculated: bool,
    /// The longest tag in the parts that hold hyperlinks' targets.
    longest_target: usize,
    /// The memory that the parts other than sheets take once they are read.
    kept_bytes: u64,
}

impl Workbook {
    pub fn open(source: impl Read, input: &Input) -> Result<Self, Problem> {
        let mut file = spool(source)?;
        let contents = measure(&file, input.limits.bytes)?;
        if contents.hyperlinks > MAX_MARKED_CELLS
            || contents.hyperlinks.saturating_mul(contents.longest_target) > TARGETS_BYTES
        {
            return Err(too_many_marked_cells());
        }
        let for_a_hyperlink = contents.longest_target as u64 + MARKED_CELL_BYTES;
        let memory = (input.reserve)(contents.kept_bytes + contents.hyperlinks as u64 * for_a_hyperlink)?;
        file.rewind().map_err(no_room)?;
        Ok(Self { file: Xlsx::new(BufReader::new(file)).map_err(unreadable)?, contents, _memory: memory })
    }
}

impl Contents {
    fn search_sheet(&mut self, xml: &[u8]) {
        self.hyperlinks += memmem::find_iter(xml, "hyperlink").count();
        self.has_formulas |=
            ["<f>", "<f ", ":f>", ":f "].iter().any(|tag| memmem::find(xml, tag.as_bytes()).is_some());
    }
}

pub fn too_many_marked_cells() -> Problem {
    Code::BodyTooLarge.because("the workbook has too many hyperlinks or formulas: save the sheet as CSV")
}

pub fn unreadable(error: impl Display) -> Problem {
    let cause: String = error.to_string().chars().take(200).collect();
    Code::FileInvalid
        .because(format!("the file is not an xlsx workbook, or is damaged or has a password: {cause}"))
}

fn no_room(error: io::Error) -> Problem {
    Code::Internal.because(format!("the workbook cannot be put in a temporary file: {error}"))
}

/// A zip file's directory is at its end, so it cannot be read as it arrives.
fn spool(mut source: impl Read) -> Result<File, Problem> {
    let mut file = tempfile::tempfile().map_err(no_room)?;
    let (mut piece, mut bytes) = (Vec::new(), 0);
    while source.by_ref().take(1 << 20).read_to_end(&mut piece).map_err(problem_of)? > 0 {
        bytes += piece.len() as u64;
        check_workbook_length(bytes)?;
        io::Write::write_all(&mut file, &piece).map_err(no_room)?;
        piece.clear();
    }
    Ok(file)
}

/// Unpacks every part, since the sizes that a zip file states need not be true. That checks their CRCs too.
fn measure(file: &File, max_bytes: u64) -> Result<Contents, Problem> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
    let (mut sheets, mut other_parts) = (0, 0);
    let (mut buffer, mut contents) = (vec![0; 64 << 10], Contents::default());
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_ascii_lowercase();
        let is_sheet = name.rsplit(['/', '\\']).next().is_some_and(|file| file.starts_with("sheet"));
        let (mut run, mut tag_bytes) = (0, 0);
        loop {
            let count = part.read(&mut buffer[OVERLAP..]).map_err(unreadable)?;
            if count == 0 {
                break;
            }
            let (searched, xml) = (&buffer[..OVERLAP + count], &buffer[OVERLAP..OVERLAP + count]);
            if name.ends_with(".rels") {
                for &byte in xml {
                    tag_bytes = if byte == b'<' { 0 } else { tag_bytes + 1 };
                    contents.longest_target = contents.longest_target.max(tag_bytes);
                }
            } else if name.ends_with("workbook.xml") {
                contents.is_uncalculated |= memmem::find(searched, br#"fullCalcOnLoad="1""#).is_some();
            } else if is_sheet || name.contains("worksheets") {
                contents.search_sheet(searched);
            }
            if !is_sheet {
                let elements = memchr_iter(b'<', xml).filter(|&at| xml.get(at + 1) != Some(&b'/')).count();
                contents.kept_bytes += count as u64 + elements as u64 * ELEMENT_BYTES;
            }
            let total = if is_sheet { &mut sheets } else { &mut other_parts };
            *total += count as u64;
            run = if is_sheet && memchr(b'<', xml).is_none() { run + count } else { 0 };
            buffer.copy_within(count..count + OVERLAP, 0);
            if sheets + other_parts > max_bytes {
                return Err(too_large(max_bytes));
            } else if sheets > SHEET_BYTES {
                return Err(workbook_over(SHEET_BYTES, "of unpacked sheets"));
            } else if other_parts > OTHER_PARTS_BYTES {
                return Err(workbook_over(OTHER_PARTS_BYTES, "of unpacked strings and other parts"));
            } else if run > RUN_BYTES {
                return Err(workbook_over(RUN_BYTES as u64, "a cell"));
            }
        }
    }
    Ok(contents)
}
