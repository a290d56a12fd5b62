//! An export's links as a zip file of QR codes. All are gathered first, so that too many are refused before any byte.

use std::io::Write;

use futures_util::{StreamExt, stream};
use linkmill_files::{QrNames, QrZipWriter, USUAL_QR_PIXELS, qr_image};
use linkmill_model::api::{LinkView, QrFormat};
use linkmill_model::{Code, Problem, limits};
use linkmill_store::Result;

use crate::threads::Threads;

const CODES_FOR_A_THREAD: usize = 100;

#[derive(Default)]
pub struct QrCodes {
    taken_names: QrNames,
    names: Vec<String>,
    short_urls: Vec<String>,
}

impl QrCodes {
    pub fn add(&mut self, link: &LinkView) -> Result<(), Problem> {
        if self.names.len() == limits::QR_CODES {
            let message =
                format!("a zip file has {} QR codes at most: export a smaller campaign", limits::QR_CODES);
            return Err(Code::LimitReached.because(message).with_field("campaign"));
        }
        self.names.push(self.taken_names.of(link));
        self.short_urls.push(link.short_url.clone());
        Ok(())
    }

    pub async fn write_to(
        self,
        out: impl Write,
        format: QrFormat,
        threads: &(dyn Threads + 'static),
    ) -> Result<()> {
        let draw = |short_urls: &[String]| {
            let short_urls = short_urls.to_vec();
            threads.run(move || {
                Vec::from_iter(short_urls.iter().map(|url| qr_image(url, format, USUAL_QR_PIXELS)))
            })
        };
        let mut drawn = stream::iter(self.short_urls.chunks(CODES_FOR_A_THREAD))
            .map(draw)
            .buffered(threads.useful_for_a_transfer());
        let mut zip = QrZipWriter::new(out, format);
        for names in self.names.chunks(CODES_FOR_A_THREAD) {
            let images =
                drawn.next().await.flatten().ok_or_else(|| Code::Internal.because("drawing has failed"))?;
            names.iter().zip(images).try_for_each(|(name, image)| zip.write(name, &image?))?;
        }
        Ok(zip.finish()?)
    }
}
