//! QR codes of short URLs, alone or as a zip file.

use std::fmt::{Display, Write as _};
use std::io::{BufWriter, Write};

use fast_qr::{ECL, QRBuilder, QRCode};
use foldhash::HashSet;
use linkmill_model::api::{LinkView, QrFormat};
use linkmill_model::{Code, Domain, Problem, name_of_spellings};
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

pub const USUAL_QR_PIXELS: u32 = 512;
/// The blank margin that scanners need, in modules.
const QUIET_ZONE: usize = 4;
/// File systems take 255 bytes, and a name can have three such parts.
const NAME_PART_BYTES: usize = 75;

fn failed(error: impl Display) -> Problem {
    Code::Internal.because(format!("no QR code could be written: {error}"))
}

/// With a whole number of pixels for each module, so it may be somewhat wider than asked.
pub fn qr_image(short_url: &str, format: QrFormat, least_pixels: u32) -> Result<Vec<u8>, Problem> {
    let code = QRBuilder::new(short_url).ecl(ECL::M).build().map_err(failed)?;
    let modules = code.size + 2 * QUIET_ZONE;
    let image = Image { code, modules, scale: (least_pixels as usize).div_ceil(modules) };
    match format {
        QrFormat::Svg => Ok(image.svg().into_bytes()),
        QrFormat::Png => image.png().map_err(failed),
    }
}

struct Image {
    code: QRCode,
    /// In each direction, with the margin.
    modules: usize,
    scale: usize,
}

impl Image {
    fn dark_in_row(&self, y: usize) -> impl Iterator<Item = usize> {
        let row = y.checked_sub(QUIET_ZONE).filter(|row| *row < self.code.size).map(|row| &self.code[row]);
        let modules = row.into_iter().flatten().zip(QUIET_ZONE..);
        modules.filter(|(module, _)| module.value()).map(|(_, x)| x)
    }

    fn svg(&self) -> String {
        let (size, side) = (self.modules * self.scale, self.scale);
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{size}" height="{size}" viewBox="0 0 {size} {size}" shape-rendering="crispEdges"><path fill="#fff" d="M0 0h{size}v{size}H0z"/><path d=""##
        );
        let square = format!("h{side}v{side}h-{side}z");
        for y in 0..self.modules {
            self.dark_in_row(y).for_each(|x| _ = write!(svg, "M{} {}{square}", x * side, y * side));
        }
        svg + r#""/></svg>"#
    }

    /// One bit a pixel.
    fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let (size, mut pixels) = (self.modules * self.scale, Vec::new());
        for y in 0..self.modules {
            let mut line = vec![u8::MAX; size.div_ceil(8)];
            for x in self.dark_in_row(y).flat_map(|x| x * self.scale..(x + 1) * self.scale) {
                line[x / 8] &= !(0x80 >> (x % 8));
            }
            pixels.extend(line.repeat(self.scale));
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, size as u32, size as u32);
        encoder.set_depth(png::BitDepth::One);
        encoder.set_compression(png::Compression::Fastest);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(file)
    }
}

/// Gives each link's file a name that no other has, even where letter case and Unicode form make no difference.
#[derive(Default)]
pub struct QrNames(HashSet<[u8; 32]>);

impl QrNames {
    /// By its ref and label, or else by its key. A name that is taken has the key added, or failing that a number.
    pub fn of(&mut self, link: &LinkView) -> String {
        let key = name_part(link.fields.key.as_ref().map_or("", |key| key.as_str()));
        let plain = match (&link.fields.reference, &link.fields.label) {
            (Some(reference), Some(label)) => format!("{}~{label}", name_part(reference)),
            (Some(reference), None) => name_part(reference),
            (None, _) => key.clone(),
        };
        let with_key = link.fields.reference.is_some().then(|| format!("{plain}~{key}"));
        let numbered = (self.0.len() + 1..).map(|number| format!("{plain}~{number}"));
        let mut names = [plain.clone()].into_iter().chain(with_key).chain(numbered);
        names.find(|name| self.0.insert(name_of_spellings(&Domain::DEFAULT, name))).unwrap_or_default()
    }
}

/// A user's text must not name a folder, a hidden file or one of Windows's devices, nor pass for two parts.
fn name_part(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(NAME_PART_BYTES)];
    let name = text.replace(|c: char| c.is_control() || r#"/\:*?"<>|~"#.contains(c), "_");
    let stem = name.split('.').next().unwrap_or("").to_ascii_lowercase();
    let is_special = matches!(
        stem.as_bytes(),
        b"" | b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    );
    if is_special { format!("_{name}") } else { name }
}

pub struct QrZipWriter<W: Write> {
    zip: ZipWriter<StreamWriter<BufWriter<W>>>,
    format: QrFormat,
}

impl<W: Write> QrZipWriter<W> {
    pub fn new(out: W, format: QrFormat) -> Self {
        Self { zip: ZipWriter::new_stream(BufWriter::with_capacity(64 << 10, out)), format }
    }

    pub fn write(&mut self, name: &str, image: &[u8]) -> Result<(), Problem> {
        let extension = match self.format {
            QrFormat::Svg => "svg",
            QrFormat::Png => "png",
        };
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        self.zip
            .start_file(format!("{name}.{extension}"), options.compression_level(Some(1)))
            .map_err(failed)?;
        self.zip.write_all(image).map_err(failed)
    }

    pub fn finish(self) -> Result<(), Problem> {
        self.zip.finish().map_err(failed)?.flush().map_err(failed)
    }
}
